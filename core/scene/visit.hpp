#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/data/settings.hpp"

namespace crowdcal {

// What one sensor read in one cell. A single reading is a visit too, so one function pools readings and visits alike.
struct Visit {
  std::uint32_t sensor = 0;
  std::uint32_t count = 1;
  std::uint32_t calm_count = 1;  // The readings that did not leap away from their neighbours in time.
  bool still = false;            // The sensor stood in one place all that day.
  bool long_mean = false;        // One mean over several windows, which visits each of them.
  std::int64_t time_ms = 0;
  Position position;
  double mean = 0;
  double calm_mean = 0;  // Equal to `mean` if no reading was calm.
  double scatter = 0;    // The calm readings' sum of squares about their mean.
  Range range;
  std::array<float, kMaxCovariates> covariates{};  // In the order of the settings, by to_pooled(); NaN where missing.
};

// Several visits of one sensor as one.
Visit pool(std::span<const Visit> parts, Scale scale);

}  // namespace crowdcal
