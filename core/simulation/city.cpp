#include "core/simulation/city.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/scene/grid.hpp"
#include "core/simulation/air.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

constexpr double kBlockM = 400;
constexpr int kRideStepS = 10;

struct Stop {
  std::int64_t seconds = 0;  // Since the start.
  Spot spot;
};

double rounded(double value, double steps_per_unit) { return std::round(value * steps_per_unit) / steps_per_unit; }

class Simulator {
 public:
  explicit Simulator(const CityOptions& options)
      : options_(options),
        random_(options.seed),
        side_m_(options.blocks * kBlockM),
        air_(random_, side_m_, options.days) {
    city_.settings = {.name = "pm25", .unit = "ug/m3"};
    city_.readings.rows.column("pm25");
    if (options.humid) {
      city_.settings.covariates = {"humidity"};
      city_.readings.rows.column("humidity");
    }
  }

  City run() && {
    for (int bike = 0; bike < options_.bikes; ++bike) {
      add_sensor(fmt::format("bike-{:03}", bike), bike < options_.bikes - options_.couriers ? commutes() : deliveries(),
                 5);
    }
    for (int balcony = 0; balcony < options_.balconies; ++balcony) {
      const Spot spot{random_.uniform(-side_m_, side_m_) / 2, random_.uniform(-side_m_, side_m_) / 2};
      add_sensor(fmt::format("balcony-{:03}", balcony), standing(spot, 600), 0);
    }
    for (int station = 0; station < options_.stations; ++station) add_station(fmt::format("station-{}", station));
    return std::move(city_);
  }

 private:
  Spot crossing(double sd_m) {
    const auto along = [&] {
      return kBlockM * std::round(std::clamp(random_.normal(0, sd_m), -side_m_ / 2, side_m_ / 2) / kBlockM);
    };
    return {along(), along()};
  }

  void ride(Spot from, Spot to, double hour, double speed, std::vector<Stop>& stops) {
    const double across = std::abs(to.east - from.east);
    const double up = std::abs(to.north - from.north);
    const bool across_first = random_.chance(0.5);
    const auto leave = static_cast<std::int64_t>(3600 * (hour + random_.normal(0, 0.45)));
    for (int seconds = 0; speed * seconds < across + up; seconds += kRideStepS) {
      const double gone = speed * seconds;
      const double east = std::clamp(across_first ? gone : gone - up, 0.0, across);
      stops.push_back({leave + seconds,
                       {from.east + std::copysign(east, to.east - from.east),
                        from.north + std::copysign(gone - east, to.north - from.north)}});
    }
  }

  std::vector<Stop> commutes() {
    const Spot work = crossing(side_m_ / 6);
    Spot home = crossing(side_m_ / 2);
    while (std::abs(home.east - work.east) + std::abs(home.north - work.north) < side_m_ / 3)
      home = crossing(side_m_ / 2);
    const double speed = random_.uniform(3.6, 5.6);
    const double keenness = random_.uniform(0.5, 1);
    std::vector<Stop> stops;
    for (int day = 0; day < options_.days; ++day) {
      if (day > 0 && !random_.chance(keenness)) continue;
      ride(home, work, 24 * day + 8.0, speed, stops);
      ride(work, home, 24 * day + 17.3, speed, stops);
    }
    return stops;
  }

  std::vector<Stop> deliveries() {
    std::vector<Stop> stops;
    Spot here = crossing(side_m_ / 4);
    for (int hour = 1; hour < 24 * options_.days - 1; ++hour) {
      const Spot next = crossing(side_m_ / 3);
      std::vector<Stop> trip;
      ride(here, next, hour, 5.5, trip);
      if (trip.empty() || trip[0].seconds <= (stops.empty() ? 0 : stops.back().seconds)) continue;
      stops.append_range(trip);
      here = next;
    }
    return stops;
  }

  std::vector<Stop> standing(Spot spot, int step_s) const {
    std::vector<Stop> stops;
    for (std::int64_t seconds = 0; seconds < options_.days * kDayMs / 1000; seconds += step_s)
      stops.push_back({seconds, spot});
    return stops;
  }

  void enrol(const std::string& name, Role role, Line truth) {
    city_.sensors.push_back({.name = name, .role = role});
    city_.readings.sensor_names.push_back(name);
    city_.truth.push_back(truth);
  }

  void record(const Stop& stop, double gps_m, double raw, double humidity, double ideal) {
    Series& rows = city_.readings.rows;
    const double east = random_.normal(stop.spot.east, gps_m);
    const Position position = displaced(options_.centre, east, random_.normal(stop.spot.north, gps_m));
    city_.readings.sensor.push_back(city_.sensors.size() - 1);
    rows.time_ms.push_back(options_.start_ms + 1000 * stop.seconds);
    rows.lat.push_back(rounded(position.lat, 1e6));
    rows.lon.push_back(rounded(position.lon, 1e6));
    rows.columns[0].values.push_back(rounded(raw, 100));
    if (options_.humid) rows.columns[1].values.push_back(rounded(humidity, 10));
    city_.ideal.push_back(ideal);
  }

  void add_sensor(const std::string& name, const std::vector<Stop>& stops, double gps_m) {
    const auto index = static_cast<int>(city_.sensors.size());
    const bool faulty = index < options_.faulty;
    const bool drifts = index >= options_.bikes + options_.balconies - options_.drifting;
    const Line truth{random_.normal(3, 3), std::exp(random_.normal(0.35, 0.25))};
    const Line drift{random_.normal(0, 3), random_.normal(-0.3, 0.15)};
    const double swelling = options_.humid ? 0.1 * std::exp(random_.normal(0, 0.15)) : 0;
    const double noise = options_.noise * std::exp(random_.normal(0.3, 0.4));
    const double gusts = options_.noise * (gps_m > 0 ? 0.1 : 0.04);
    const Wander indoors(random_, 3);
    enrol(name, Role::kSensor, truth);
    for (const Stop& stop : stops) {
      const double hours = static_cast<double>(stop.seconds) / 3600;
      const double age = drifts ? hours / (24 * options_.days) : 0;
      const double humidity = std::min(random_.normal(air_.humidity(hours), 1), 97.0);
      const Line now{truth.offset + age * drift.offset,
                     truth.gain * std::exp(age * drift.gain) * (1 + swelling * humidity / (100 - humidity))};
      const double level = air_.pm25(stop.spot, hours) * random_.normal(1, gusts);
      double raw = random_.normal(now.offset + now.gain * level, noise);
      const bool spike = random_.chance(options_.spike_share);
      if (spike) raw += random_.exponential(250);
      if (faulty) {
        raw = index % 3 == 0 ? 21 : index % 3 == 1 ? 9 * std::exp(0.4 * indoors.at(hours)) : random_.uniform(0, 180);
      }
      record(stop, gps_m, raw, humidity, spike || faulty ? kMissing : now.to_true(raw));
    }
  }

  void add_station(const std::string& name) {
    Spot spot = crossing(side_m_ / 5);
    const auto taken = [&](Spot other) { return other.east == spot.east && other.north == spot.north; };
    for (int attempt = 0; attempt < 100 && std::ranges::any_of(stations_, taken); ++attempt)
      spot = crossing(side_m_ / 4);
    stations_.push_back(spot);
    enrol(name, Role::kReference, {});
    for (const Stop& stop : standing(spot, 60)) {
      const double hours = static_cast<double>(stop.seconds) / 3600;
      record(stop, 0, air_.pm25(spot, hours) * random_.normal(1, 0.04 * options_.noise), air_.humidity(hours),
             kMissing);
    }
  }

  CityOptions options_;
  Random random_;
  double side_m_;
  Air air_;
  std::vector<Spot> stations_;
  City city_;
};

}  // namespace

City simulate_city(const CityOptions& options) { return Simulator(options).run(); }

double median_error(const City& city, const std::vector<double>& values) {
  std::vector<Moments> by_sensor(city.sensors.size());
  Moments level;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(city.ideal[row])) continue;
    by_sensor[city.readings.sensor[row]].add(square((std::isnan(values[row]) ? 0 : values[row]) - city.ideal[row]), 0);
    level.add(city.ideal[row], 0);
  }
  std::vector<double> errors;
  for (const Moments& sensor : by_sensor) {
    if (sensor.weight() > 0) errors.push_back(std::sqrt(sensor.mean_x()));
  }
  return median(errors) / level.mean_x();
}

}  // namespace crowdcal
