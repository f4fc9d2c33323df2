#pragma once

#include <span>

#include "core/calibration/crowd/fit.hpp"

namespace crowdcal {

// Each of these adds what it finds to `findings`, which has one entry for each sensor, and says whether it found any.

// Values that stay the same while the air changes. A fit would explain them with a gain of zero, so this comes first,
// and needs only the start.
bool find_stuck_sensors(const Fit& fit, std::span<Findings> findings);

// Periods in which no line makes a sensor follow its peers.
bool find_faulty_sensors(const Fit& fit, std::span<Findings> findings);

}  // namespace crowdcal
