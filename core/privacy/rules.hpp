#pragma once

#include <cstdint>

#include "core/data/basics.hpp"

namespace crowdcal {

// What may be published. docs/privacy.md gives the reasons.
struct PublicRules {
  double cell_m = 250;                // The side of a cell.
  std::int64_t period_ms = kHourMs;   // It divides a day.
  std::int64_t delay_ms = kDayMs;     // From the end of a day until it is published.
  std::int64_t min_sensors = 3;       // Distinct ones, in a cell and period.
  double trim_m = 200;                // Nothing this near the end of a ride or a long stop is used.
  std::int64_t stop_ms = 5 * 60'000;  // A stop or a silence this long ends a ride.
};

}  // namespace crowdcal
