#pragma once

#include <span>

#include "core/calibration/paper/matrix.hpp"
#include "core/data/outcome.hpp"
#include "core/support/run_options.hpp"

namespace crowdcal {

constexpr bool needs_datasheet(Method method) { return method == Method::kAcinCal || method == Method::kSpainCal; }

// calibrate() for every method but `auto`: the paper's four, and its two baselines.
[[nodiscard]] Outcome calibrate_published(const ReadingSource& source, std::span<const Sensor> sensors,
                                          const QuantitySettings& settings, const RunOptions& options = {});

// The same on a matrix. The priors must be the method's own.
[[nodiscard]] MatrixFit fit_published(Method method, const SensedMatrix& matrix, const Priors& priors,
                                      const RunOptions& options = {});

}  // namespace crowdcal
