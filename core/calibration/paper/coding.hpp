#pragma once

#include <optional>

#include "core/calibration/paper/objective.hpp"

namespace crowdcal {

// Gives each scene the sparse code that best explains the levels which the estimate's lines report. Returns the share
// of the dictionary's part of the cost that this saves.
double recode(const Objective& objective, Estimate& estimate, unsigned threads);

// Lines from codes that are found while every sensor is still unknown, or nothing if no scene allows that: it takes
// references, and sensors with more than two readings in the scene. Other sensors keep their line from `lines`.
std::optional<std::vector<Line>> lines_from_blind_codes(const Objective& objective, std::vector<Line> lines);

}  // namespace crowdcal
