#pragma once

#include <string>

#include "core/data/outcome.hpp"

namespace crowdcal {

// A heading, and a table with a row for each sensor.
std::string calibration_table(const Outcome& outcome, const QuantitySettings& quantity);
// The evidence and the advice, in plain words.
std::string evidence_text(const Outcome& outcome, const QuantitySettings& quantity);

}  // namespace crowdcal
