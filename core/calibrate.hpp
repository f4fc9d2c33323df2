#pragma once

#include <span>

#include "core/data/outcome.hpp"
#include "core/data/sensor.hpp"
#include "core/data/source.hpp"
#include "core/support/run_options.hpp"

namespace crowdcal {

// From readings to calibrations, for one quantity: the one function behind the command line and the server's runs.
// The source's sensor indices point into `sensors`, whose order does not affect the result. Settings that do not suit
// the data, and a request to stop, end in an outcome with a `failure`.
[[nodiscard]] Outcome calibrate(const ReadingSource& source, std::span<const Sensor> sensors,
                                const QuantitySettings& settings, const RunOptions& options = {});

}  // namespace crowdcal
