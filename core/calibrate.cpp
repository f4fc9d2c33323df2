#include "core/calibrate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/calibration/crowd/crowd.hpp"
#include "core/calibration/paper/published.hpp"

namespace crowdcal {
namespace {

// Empty if the settings can be worked with.
std::string fault_in(const QuantitySettings& settings, std::span<const Sensor> sensors) {
  constexpr double kMostWindowsInAMean = 100'000;
  if (!(settings.distance_m >= 0.1 && settings.distance_m <= 1e7)) return "distance_m must be from 0.1 to 10,000,000.";
  if (!(settings.window_s >= 0.001 && settings.window_s <= 1e9)) return "window_s must be from 0.001 to 1,000,000,000.";
  if (settings.covariates.size() > kMaxCovariates)
    return fmt::format("A quantity can have at most {} covariates.", kMaxCovariates);
  if (settings.datasheet && !(settings.datasheet->gain > 0)) return "The datasheet's gain must be above 0.";
  for (const Sensor& sensor : sensors) {
    if (static_cast<double>(sensor.averaging_ms) <= kMostWindowsInAMean * 1000 * settings.window_s) continue;
    return fmt::format("The means of {} span more than 100,000 windows. Lengthen window_s.", sensor.name);
  }
  return "";
}

bool is_finite(const Calibration& calibration) {
  return std::ranges::all_of(calibration.periods, [](const Period& period) {
    return std::ranges::all_of(period.knots, [](const DriftKnot& knot) {
      return std::isfinite(knot.line.to_true(1)) && std::isfinite(knot.line.gain);
    });
  });
}

}  // namespace

Outcome calibrate(const ReadingSource& source, std::span<const Sensor> sensors, const QuantitySettings& settings,
                  const RunOptions& options) {
  const auto failure = [&](std::string why) { return Outcome{.quantity = settings.name, .failure = std::move(why)}; };
  if (std::string fault = fault_in(settings, sensors); !fault.empty()) return failure(std::move(fault));

  Outcome outcome = (settings.method == Method::kAuto ? crowd::calibrate_crowd : calibrate_published)(
      source, sensors, settings, options);
  if (options.stop.stop_requested()) return failure("The run was stopped.");
  if (const auto broken = std::ranges::find_if_not(outcome.calibrations, is_finite);
      broken != outcome.calibrations.end()) {
    return failure(fmt::format("The fit of {} is not a number. Set valid_range to leave out impossible readings.",
                               broken->sensor));
  }
  return outcome;
}

}  // namespace crowdcal
