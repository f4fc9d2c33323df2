#pragma once

#include <span>

#include "core/calibration/crowd/fit.hpp"
#include "core/data/outcome.hpp"

namespace crowdcal::crowd {

// The cell and window sizes that the data supports, and the visits that would tie the remaining sensors to a reference.
Advice give_advice(const Campaign& campaign, const Fit& fit, std::span<const Calibration> calibrations);

}  // namespace crowdcal::crowd
