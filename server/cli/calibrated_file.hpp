#pragma once

#include <span>
#include <vector>

#include "core/data/outcome.hpp"
#include "proto/readings/decode.hpp"
#include "server/cli/files.hpp"

namespace crowdcal {

// Writes every input row, in input order, with its corrected values. There is an outcome for each quantity, with a
// calibration for each of the batch's sensors.
void write_calibrated(OutputFile& file, Decoded readings, const std::vector<QuantitySettings>& quantities,
                      std::span<const Outcome> outcomes, unsigned threads);

}  // namespace crowdcal
