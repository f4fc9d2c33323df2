#pragma once

#include <stop_token>

#include "core/calibration/paper/objective.hpp"

namespace crowdcal {

struct InformedOptions {
  double tolerance = 1e-12;  // A descent ends once a step gains less than this share of the cost.
  std::stop_token stop;
  unsigned threads = 1;
  const Estimate* in_cal =
      nullptr;  // The first stage's result, if it is known: it is the same for any `mu` and `lambda`.
};

// The paper's four methods on the least-squares engine: IN-cal, ACIN-cal with `mu`, SpIN-cal with `lambda` and
// `atoms`, and SpAIN-cal with both. The entries must not be negative, and `mu` needs a datasheet.
[[nodiscard]] MatrixFit fit_informed(const SensedMatrix& matrix, const Priors& priors,
                                     const InformedOptions& options = {});

// Its first stage, which is all that the multiplicative rules do: IN-cal's minimum, with no word on what is determined.
[[nodiscard]] Estimate minimise_in_cal(const Objective& objective, const InformedOptions& options = {});

}  // namespace crowdcal
