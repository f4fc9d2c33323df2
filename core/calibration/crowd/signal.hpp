#pragma once

#include <vector>

#include "core/calibration/crowd/fit.hpp"

namespace crowdcal::crowd {

// The real variation behind an instrument's gain. The fitted levels vary even over a flat field, because they hold
// noise, and the normal equations count that as signal. What an instrument shares with its peers holds none.
struct Signal {
  double score = 0;        // The covariance with its peers, in standard errors of what noise alone would give.
  double reliability = 0;  // The share of the fitted levels' variance that is real.
  double split_bias = 0;   // How far the log gain moves if noise that only pairs have seen belongs to one side.
  double mean_level = 0;
};

// One signal for each instrument. References of one group are taken together,
// since each may have been met at one level only.
std::vector<Signal> measure_signals(const Fit& fit, bool with_districts, const Links& links);

}  // namespace crowdcal::crowd
