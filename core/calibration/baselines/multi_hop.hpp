#pragma once

#include "core/calibration/paper/matrix.hpp"

namespace crowdcal {

// Multi-hop calibration (Saukh, Hasenfratz and Thiele, 2015): one sensor after another, best connected first, by
// geometric mean regression on the references and the sensors already done. Sensors that this does not reach are
// calibrated against one another in the same way.
[[nodiscard]] MatrixFit fit_multi_hop(const SensedMatrix& matrix, const Priors& priors);

}  // namespace crowdcal
