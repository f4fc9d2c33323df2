#pragma once

#include <vector>

#include "core/calibration/paper/objective.hpp"

namespace crowdcal {

// Lines from the linear form  true = a + b raw,  which takes one solve and is exact without noise. It is only a start,
// since noise shrinks b. A sensor whose b collapses gets the rough line.
std::vector<Line> linear_start(const Objective& objective);

// Which columns the readings, and the estimate's codes, hold in place. A column in neither list is undetermined.
struct Ties {
  std::vector<std::uint32_t> anchored;             // To the references.
  std::vector<std::vector<std::uint32_t>> groups;  // To one another, with a scale that is left open.
};

Ties find_ties(const Objective& objective, const Estimate& estimate);

}  // namespace crowdcal
