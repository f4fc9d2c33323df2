#pragma once

#include <span>

#include "core/calibration/crowd/fit.hpp"
#include "core/data/outcome.hpp"

namespace crowdcal::crowd {

// Adds to a finished outcome, in plain words, what only the fit knows to be doubtful.
void add_doubts(const Campaign& campaign, const Fit& fit, std::span<const Findings> findings, Outcome& outcome);

}  // namespace crowdcal::crowd
