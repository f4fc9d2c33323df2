#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/data/calibration.hpp"
#include "core/data/sensor.hpp"
#include "core/scene/visit.hpp"

namespace crowdcal {

// What screening found in one sensor's readings.
struct TrackReport {
  std::size_t readings = 0;  // With a value for the quantity.
  std::size_t out_of_range = 0;
  std::size_t frozen_fixes = 0;
  std::size_t impossible_covariates = 0;
  std::array<bool, kMaxCovariates> sent_covariate{};
  std::size_t days = 0;  // With a position.
  std::size_t still_days = 0;
  std::int64_t first_ms = kAfterAll;
  std::int64_t last_ms = kBeforeAll;
  Position last_position;
  std::vector<StuckCovariate> stuck_covariates;
};

// One reading that can meet others.
struct Sample {
  std::int64_t window = 0;  // Counted from 1970.
  std::int64_t time_ms = 0;
  Position position;
  double value = 0;
  std::array<float, kMaxCovariates> covariates{};  // This and the flags are as in a Visit.
  bool leaps = false;
  bool still = false;
  bool long_mean = false;

  Visit as_visit(std::uint32_t sensor) const {
    return {sensor,   1,     leaps ? 0U : 1U, still, long_mean,      time_ms,
            position, value, value,           0,     {value, value}, covariates};
  }
};

// Steps of a fixed sensor's position up to this length are a better fix or a rounding, not a move.
inline constexpr double kSameSiteM = 250;

std::int64_t window_ms(const QuantitySettings& settings);

// Whether a covariate of this name is relative humidity, in percent.
bool is_humidity(std::string_view covariate);

// Particles swell about as 1 / (kHumidityPole - humidity). The pole is just past 100%, which hygrometers do report.
inline constexpr double kHumidityPole = 102;

// Visits average humidity in that form, since the swelling at a mean humidity is less than the mean swelling.
inline double to_pooled(double value, bool is_humid) { return is_humid ? 1 / (kHumidityPole - value) : value; }
inline double from_pooled(double pooled, bool is_humid) { return is_humid ? kHumidityPole - 1 / pooled : pooled; }

// The values that a covariate of this name can physically take.
Range possible_values(std::string_view covariate);

// The readings of one sensor's day that can meet others, by window. Days must come in order, with the same `report`.
std::vector<Sample> screen_day(const Series& day, const Sensor& sensor, const QuantitySettings& settings,
                               TrackReport& report);

}  // namespace crowdcal
