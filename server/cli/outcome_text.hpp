#pragma once

#include <string>
#include <vector>

#include "core/data/outcome.hpp"
#include "proto/api/runs.hpp"

namespace crowdcal {

// A heading, and a table with a row for each sensor.
std::string calibration_table(const Outcome& outcome, const QuantitySettings& quantity);
// The evidence and the advice, in plain words.
std::string evidence_text(const Outcome& outcome, const QuantitySettings& quantity);

// The notes and warnings, on standard error.
void tell_remarks(const Outcome& outcome);

// "3 reference, 96 absolute, 1 faulty"
std::string status_counts(const std::vector<Status>& statuses);
// "Run 4 is done: ..."
std::string describe(const Run& run);

}  // namespace crowdcal
