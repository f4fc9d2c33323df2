#include "core/scene/visit.hpp"

#include <algorithm>

namespace crowdcal {
namespace {

// Sums are taken from the first value, so equal values give that value exactly, and loud ones do not overflow.
double mean_of(std::span<const Visit> parts, double Visit::* value, std::uint32_t Visit::* count, Scale scale) {
  const double base = parts[0].*value;
  double sum = 0;
  double total = 0;
  for (const Visit& part : parts) {
    const double step = part.*value - base;
    sum += part.*count * (scale == Scale::kDecibel ? std::pow(10, std::clamp(step / 10, -200.0, 200.0)) : step);
    total += part.*count;
  }
  return base + (scale == Scale::kDecibel ? 10 * std::log10(sum / total) : sum / total);
}

float mean_covariate(std::span<const Visit> parts, std::size_t index) {
  double sum = 0;
  double total = 0;
  for (const Visit& part : parts) {
    if (std::isnan(part.covariates[index])) continue;
    sum += part.count * static_cast<double>(part.covariates[index]);
    total += part.count;
  }
  return static_cast<float>(total > 0 ? sum / total : kMissing);
}

}  // namespace

Visit pool(std::span<const Visit> parts, Scale scale) {
  Visit whole = parts[parts.size() / 2];
  if (parts.size() == 1) return whole;

  whole.count = whole.calm_count = 0;
  std::int64_t time_shift_ms = 0;
  for (const Visit& part : parts) {
    whole.count += part.count;
    whole.calm_count += part.calm_count;
    whole.range = {std::min(whole.range.low, part.range.low), std::max(whole.range.high, part.range.high)};
    time_shift_ms += part.count * (part.time_ms - whole.time_ms);
  }
  whole.time_ms += time_shift_ms / whole.count;
  whole.mean = whole.calm_mean = mean_of(parts, &Visit::mean, &Visit::count, scale);
  if (whole.calm_count > 0 && whole.calm_count < whole.count) {
    whole.calm_mean = mean_of(parts, &Visit::calm_mean, &Visit::calm_count, scale);
  }
  whole.scatter = 0;
  for (const Visit& part : parts) {
    const double step = part.calm_mean - whole.calm_mean;
    whole.scatter += part.scatter + part.calm_count * step * step;
  }
  for (std::size_t index = 0; index < kMaxCovariates; ++index) whole.covariates[index] = mean_covariate(parts, index);
  return whole;
}

}  // namespace crowdcal
