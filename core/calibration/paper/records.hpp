#pragma once

#include <span>
#include <vector>

#include "core/calibration/paper/gather.hpp"

namespace crowdcal {

// One calibration for each sensor. A column whose readings do not follow its company's is uncalibrated, whatever line
// the method drew through them.
std::vector<Calibration> published_records(const GatheredMatrix& gathered, MatrixFit fit, const Priors& priors,
                                           std::span<const Sensor> sensors, const QuantitySettings& settings);

}  // namespace crowdcal
