#pragma once

#include <vector>

#include "core/acoustic/search.hpp"

namespace crowdcal::acoustic {

struct PositionErrors {
  // Each microphone's expected distance from its true position. It is huge where the data do not fix the position.
  std::vector<double> distances;
  // The microphones that heard too few directions. One of them loosens the frame, and so inflates all distances.
  std::vector<bool> loose;
};

PositionErrors position_errors(const Problem& problem, const Solution& solution, double noise);

// In a real room a microphone errs alike for sounds from nearly the same place, so repeats add less than they seem
// to. With a correlation r between each event's residuals and its nearest neighbour's, a chain of such events has
// (1 + r) / (1 - r) times the variance. Returns that factor.
double repetition_factor(const Problem& problem, const Fit& fit);

// For each event, whether its wavefront is curved enough to show how far away the source is.
std::vector<bool> shows_distance(const Problem& problem, const Fit& fit, double noise);

}  // namespace crowdcal::acoustic
