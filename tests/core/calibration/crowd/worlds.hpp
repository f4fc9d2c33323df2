#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "core/calibrate.hpp"
#include "core/scene/grid.hpp"
#include "core/simulation/air.hpp"
#include "core/simulation/city.hpp"

namespace crowdcal {

inline constexpr std::int64_t kStartMs = CityOptions{}.start_ms;
inline constexpr std::int64_t kMinuteMs = 60'000;

inline std::int64_t on_day(double day) { return kStartMs + std::llround(day * kDayMs); }
inline Position east_of_centre(double metres) { return displaced(CityOptions{}.centre, metres, 0); }

inline Outcome calibrate(const City& city, unsigned threads = 1) {
  return calibrate(MemorySource(city.readings), city.sensors, city.settings, {.threads = threads});
}

inline std::vector<double> corrected(const City& city, const Outcome& outcome) {
  const Corrector correct(city.readings.rows, city.settings);
  std::vector<double> values;
  values.reserve(city.ideal.size());
  for (std::size_t row = 0; row < city.ideal.size(); ++row)
    values.push_back(correct(outcome.calibrations[city.readings.sensor[row]], row));
  return values;
}

inline double error_of(const City& city, const Outcome& outcome) {
  return median_error(city, corrected(city, outcome));
}

// The error of one sensor alone.
inline double error_of(City city, const Outcome& outcome, std::uint32_t sensor) {
  for (std::size_t row = 0; row < city.ideal.size(); ++row) {
    if (city.readings.sensor[row] != sensor) city.ideal[row] = kMissing;
  }
  return error_of(city, outcome);
}

inline std::size_t count_of(const Outcome& outcome, Status status) {
  return std::ranges::count(outcome.calibrations, status, &Calibration::status);
}

// Calls change(row) for the sensor's readings within the span.
inline void for_rows(City& city, std::uint32_t sensor, TimeSpan span, const std::function<void(std::size_t)>& change) {
  for (std::size_t row = 0; row < city.ideal.size(); ++row) {
    if (city.readings.sensor[row] == sensor && span.contains(city.readings.rows.time_ms[row])) change(row);
  }
}

inline double& raw_at(City& city, std::size_t row) { return city.readings.rows.columns[0].values[row]; }

// A campaign laid out by hand, in air that is the same everywhere.
class Bench : public City {
 public:
  explicit Bench(std::uint64_t seed = 1) : random(seed), weather_(random, 10) {
    settings.name = "value";
    readings.rows.column("value");
    air = [this](std::int64_t time_ms) {
      return 20 * std::exp(0.4 * weather_.at(static_cast<double>(time_ms - kStartMs) / kHourMs));
    };
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  std::uint32_t add_sensor(Line line, Role role = Role::kSensor) {
    readings.sensor_names.push_back("sensor-" + std::to_string(sensors.size()));
    sensors.push_back({.name = readings.sensor_names.back(), .role = role});
    truth.push_back(line);
    return sensors.size() - 1;
  }
  std::uint32_t add_reference() { return add_sensor({}, Role::kReference); }

  // The sensor reads `level` through its true line.
  void read(std::uint32_t sensor, std::int64_t time_ms, Position position, double level) {
    readings.sensor.push_back(sensor);
    readings.rows.time_ms.push_back(time_ms);
    readings.rows.lat.push_back(position.lat);
    readings.rows.lon.push_back(position.lon);
    readings.rows.columns[0].values.push_back(truth[sensor].offset + truth[sensor].gain * level);
    ideal.push_back(sensors[sensor].role == Role::kReference ? kMissing : level);
  }

  void stand(std::uint32_t sensor, Position position, TimeSpan span, double noise_sd,
             std::int64_t step_ms = 5 * kMinuteMs) {
    for (std::int64_t time_ms = span.from_ms; time_ms < span.to_ms; time_ms += step_ms) {
      read(sensor, time_ms, position, random.normal(air(time_ms), noise_sd));
    }
  }

  Random random;
  std::function<double(std::int64_t)> air;

 private:
  Wander weather_;
};

inline TimeSpan days(double from, double to) { return {on_day(from), on_day(to)}; }

}  // namespace crowdcal
