#pragma once

#include "core/calibration/paper/matrix.hpp"
#include "core/support/run_options.hpp"

namespace crowdcal {

// Calibration by matrix completion (11 to 13 of Dorffer et al.): a nonnegative factorisation of rank 2 that knows no
// entry of its factors fills in the references' column, and each sensor is regressed on that by nonnegative least
// squares. A sensor counts as determined if a second random start gives it, and most others, the same line.
[[nodiscard]] MatrixFit fit_completion(const SensedMatrix& matrix, const Priors& priors,
                                       const RunOptions& options = {});

}  // namespace crowdcal
