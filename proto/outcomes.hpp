#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/data/outcome.hpp"

namespace crowdcal {

// The results of calibrating without a server: one outcome for each quantity, with records in the order of sensors.

// {"calibrations": [...], "quantities": [...]}, where each of the latter is a report.
std::string encode_outcomes_json(std::span<const Outcome> outcomes, std::span<const QuantitySettings> quantities,
                                 std::int64_t computed_at_ms);
// One flat row for each record. `intercept` and `slope` are empty where they are not the whole correction.
std::string encode_outcomes_csv(std::span<const Outcome> outcomes);

}  // namespace crowdcal
