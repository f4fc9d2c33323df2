#pragma once

#include <string_view>
#include <vector>

#include "core/calibration/engine/problem.hpp"

namespace crowdcal {

struct Solved {
  double seconds = 0;
  double cpu_seconds = 0;
  int iterations = 0;
  std::vector<double> parameters;
  bool arrived = false;
};

struct PeerOptions {
  std::string_view solver;
  unsigned threads = 1;
  double goal = 0;          // It stops as soon as the cost is this low, without a further step to make sure.
  double most_seconds = 0;  // Or gives up after the step in which this time runs out.
};

// Each of Ceres's Schur solvers, with each preconditioner.
std::vector<std::string_view> peer_solvers();

// Minimises a problem whose observations have at most one term, from zero parameters and the levels that suit them
// best. Building Ceres's own problem is not timed.
Solved solve_with_ceres(const Problem& problem, const PeerOptions& options);

}  // namespace crowdcal
