#pragma once

#include <span>

#include "core/calibration/crowd/fit.hpp"

namespace crowdcal::crowd {

// Finds values that stay the same while the air changes: sensors that are stuck, and those that clip at a floor or a
// ceiling. A fit would explain either with a wrong gain, so this comes first, and needs only the fit's start.
// It adds to `findings`, which has one entry for each sensor, and says whether it found any.
bool find_flat_values(const Fit& fit, std::span<Findings> findings);

}  // namespace crowdcal::crowd
