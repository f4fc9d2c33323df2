#include "core/scene/track.hpp"

#include <algorithm>
#include <numeric>

#include "core/scene/grid.hpp"
#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// Keeps `stuck` up to date with one day of a covariate, and returns the value that is stuck today, if one is.
// Fog holds a sound hygrometer at its ceiling for a night, so a value must fill most of a day to count. It then stays
// stuck for as long as nothing else is read.
double follow_stuck(const Series& day, const Column& column, std::vector<StuckCovariate>& stuck) {
  constexpr std::int64_t kLeastSpanMs = 8 * kHourMs;
  constexpr std::size_t kLeastReadings = 12;
  std::size_t first = day.size();
  std::size_t last = 0;
  std::size_t count = 0;
  bool constant = true;
  for (std::size_t row = 0; row < day.size(); ++row) {
    if (std::isnan(column.values[row])) continue;
    first = std::min(first, row);
    last = row;
    ++count;
    constant = constant && column.values[row] == column.values[first];
  }
  if (count == 0) return kMissing;

  const double value = column.values[first];
  const auto open = std::ranges::find_if(
      stuck, [&](const StuckCovariate& one) { return one.span.to_ms == kAfterAll && one.name == column.name; });
  if (open != stuck.end()) {
    if (constant && open->value == value) return value;
    open->span.to_ms = day.time_ms[first];
  }
  if (!constant || count < kLeastReadings || day.time_ms[last] - day.time_ms[first] < kLeastSpanMs) return kMissing;
  if (!possible_values(column.name).contains(value)) return kMissing;
  stuck.push_back({column.name, value, {day.time_ms[first], kAfterAll}});
  return value;
}

void add_covariates(const Series& day, const std::vector<std::size_t>& rows, const QuantitySettings& settings,
                    std::vector<Sample>& samples, TrackReport& report) {
  for (std::size_t index = 0; index < settings.covariates.size(); ++index) {
    const Column* column = day.find(settings.covariates[index]);
    if (column == nullptr) continue;
    report.sent_covariate[index] = true;
    const bool is_humid = is_humidity(column->name);
    const Range possible = possible_values(column->name);
    const double stuck = follow_stuck(day, *column, report.stuck_covariates);
    for (std::size_t k = 0; k < samples.size(); ++k) {
      const double value = column->values[rows[k]];
      if (possible.contains(value)) {
        if (value != stuck) samples[k].covariates[index] = static_cast<float>(to_pooled(value, is_humid));
      } else if (!std::isnan(value)) {
        ++report.impossible_covariates;
      }
    }
  }
}

// Only marks them: whether a leap was a spike or a real peak is for the sensor's peers to say.
void mark_leaps(std::vector<Sample>& samples) {
  constexpr double kLeap = 8.137;  // Typical steps. Not round, so that no step of a coarse sensor lies right on it.
  if (samples.size() < 5) return;
  std::vector<double> steps(samples.size() - 1);
  for (std::size_t k = 0; k < steps.size(); ++k) {
    steps[k] = std::abs(samples[k + 1].value - samples[k].value);
  }
  const double mean_step = std::reduce(steps.begin(), steps.end()) / static_cast<double>(steps.size());
  const double median_step = quantile(steps, 0.5);
  const double limit = kLeap * (median_step > 0 ? median_step : mean_step);
  for (std::size_t k = 0; k < samples.size(); ++k) {
    const double value = samples[k].value;
    const double before = samples[k == 0 ? 1 : k - 1].value;
    const double after = samples[k + 1 == samples.size() ? k - 1 : k + 1].value;
    if (value > std::max(before, after) + limit || value < std::min(before, after) - limit) {
      samples[k].leaps = true;
    }
  }
}

// A receiver that loses the sky repeats its last fix. That differs from a stop in how it ends: with a leap far faster
// than the sensor was moving, or with the end of the ride.
std::size_t drop_frozen_fixes(std::vector<Sample>& samples, double cell_m) {
  constexpr std::int64_t kLongestStepMs = 120'000;
  constexpr std::int64_t kLongestRideMs = kHourMs;
  constexpr double kWalkingMPerMs = 1e-3;
  const auto position = [](const Sample& sample) { return sample.position; };
  const auto step_ms = [](const Sample* to) { return to->time_ms - (to - 1)->time_ms; };
  const auto step_m = [&](const Sample* to) { return distance_m(position(*to), position(*(to - 1))); };
  std::vector<std::span<Sample>> frozen;
  for_each_run(samples, position, [&](std::span<Sample> run) {
    const Sample* first = run.data();
    const Sample* next = first + run.size();
    if (run.size() < 3 || first == samples.data() || step_ms(first) > kLongestStepMs) return;
    const double speed = step_m(first) / static_cast<double>(step_ms(first));
    if (speed < kWalkingMPerMs) return;
    const bool ride_ends = next == samples.data() + samples.size() || step_ms(next) > kLongestStepMs;
    if (ride_ends ? run.back().time_ms - first->time_ms < kLongestRideMs
                  : step_m(next) > std::max(cell_m / 2, 2.5 * speed * static_cast<double>(step_ms(next)))) {
      frozen.push_back(run.subspan(1));
    }
  });
  for (const std::span<Sample> run : frozen) {
    for (Sample& sample : run) sample.position = {};
  }
  return std::erase_if(samples, [&](const Sample& sample) { return !position(sample).is_fix(); });
}

bool stands_still(const std::vector<Sample>& samples) {
  if (samples.size() < 2) return false;
  const Position middle = samples[samples.size() / 2].position;
  std::size_t strays = 0;
  for (const Sample& sample : samples) {
    const Position here = sample.position;
    if (here != middle && distance_m(here, middle) > kSameSiteM && ++strays > samples.size() / 100) return false;
  }
  return samples.back().time_ms - samples.front().time_ms >= kHourMs;
}

// Dates each reading at the middle of the time that it stands for, and puts it in every window that it covers.
std::vector<Sample> place_in_windows(std::vector<Sample> samples, const Sensor& sensor, std::int64_t window) {
  const std::int64_t half = sensor.averaging_ms / 2;
  for (Sample& sample : samples) {
    sample.time_ms += sensor.stamp == Stamp::kEnd ? -half : half;
    sample.window = floor_divide(sample.time_ms, window);
  }
  if (sensor.averaging_ms <= window) return samples;

  std::vector<Sample> spread;
  for (Sample& sample : samples) {
    sample.long_mean = true;
    const std::int64_t first = floor_divide(sample.time_ms - half + window / 2, window);
    const std::int64_t end = floor_divide(sample.time_ms + half + window / 2, window);
    // Of rolling means, take those that do not overlap.
    if (!spread.empty() && spread.back().window >= (first + end) / 2) continue;
    for (std::int64_t covered = spread.empty() ? first : std::max(first, spread.back().window + 1); covered < end;
         ++covered) {
      sample.window = covered;
      spread.push_back(sample);
    }
  }
  return spread;
}

}  // namespace

std::int64_t window_ms(const QuantitySettings& settings) { return std::llround(settings.window_s * 1000); }

bool is_humidity(std::string_view covariate) {
  return covariate == "humidity" || covariate == "relative_humidity" || covariate == "rh";
}

Range possible_values(std::string_view covariate) {
  if (is_humidity(covariate)) return {0, 100};
  if (covariate == "temperature") return {-90, 350};  // Wide enough for Fahrenheit and kelvin.
  return {-1e30, 1e30};
}

std::vector<Sample> screen_day(const Series& day, const Sensor& sensor, const QuantitySettings& settings,
                               TrackReport& report) {
  constexpr double kLargestValue = 1e100;  // Beyond it, squares overflow.
  const Column* raw = day.find(settings.name);
  if (raw == nullptr) return {};
  std::vector<Sample> samples;
  std::vector<std::size_t> rows;
  samples.reserve(day.size());
  rows.reserve(day.size());
  for (std::size_t row = 0; row < day.size(); ++row) {
    const double value = raw->values[row];
    const std::int64_t time_ms = day.time_ms[row];
    if (std::isnan(value)) continue;
    ++report.readings;
    report.first_ms = std::min(report.first_ms, time_ms);
    report.last_ms = time_ms;
    if (!settings.valid_range.contains(value) || std::abs(value) > kLargestValue) {
      ++report.out_of_range;
      continue;
    }
    Position position{day.lat[row], day.lon[row]};
    if (!position.is_fix()) {
      const SensorFacts* facts = sensor.facts_at(time_ms);
      if (facts == nullptr || !facts->position || !facts->position->is_fix()) continue;
      position = *facts->position;
    }
    samples.push_back({.time_ms = time_ms, .position = position, .value = value});
    samples.back().covariates.fill(static_cast<float>(kMissing));
    rows.push_back(row);
  }
  add_covariates(day, rows, settings, samples, report);
  if (samples.empty()) return {};

  mark_leaps(samples);
  ++report.days;
  report.last_position = samples.back().position;
  if (stands_still(samples)) {
    ++report.still_days;
    for (Sample& sample : samples) sample.still = true;
  } else {
    report.frozen_fixes += drop_frozen_fixes(samples, settings.distance_m);
  }
  return place_in_windows(std::move(samples), sensor, window_ms(settings));
}

}  // namespace crowdcal
