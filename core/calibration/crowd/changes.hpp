#pragma once

#include <span>

#include "core/calibration/crowd/fit.hpp"

namespace crowdcal::crowd {

// Each of these adds what it finds to `findings`, which has one entry for each sensor, and says whether it found any.

// Sudden, lasting changes in a sensor's response that nobody declared.
bool find_jumps(const Fit& fit, std::span<Findings> findings);

// Slow changes. Only sensors that show them, alone or as a crowd, get knots in time, so steady ones pay nothing.
bool find_drift(const Fit& fit, std::span<Findings> findings);

}  // namespace crowdcal::crowd
