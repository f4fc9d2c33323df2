#pragma once

#include <span>

#include "core/calibration/crowd/fit.hpp"

namespace crowdcal::crowd {

// Adds to `findings`, which has one entry for each sensor, the periods in which no line makes a sensor follow its
// peers, and says whether there were any.
bool find_faulty_sensors(const Fit& fit, std::span<Findings> findings);

}  // namespace crowdcal::crowd
