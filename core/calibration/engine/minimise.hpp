#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "core/calibration/engine/block_diagonal.hpp"
#include "core/calibration/engine/formed_matrix.hpp"

namespace crowdcal {

struct MinimiseOptions {
  int max_iterations = 100;
  // Converged once a step promises to lower the cost by no more than absolute + relative * cost.
  double absolute_tolerance = 0;
  double relative_tolerance = 1e-12;
  double step_tolerance = 1e-3;  // Of each linear solve near the minimum.
  bool factorise = false;        // Skip conjugate gradients: an earlier, similar problem needed the factor.
  unsigned threads = 1;
  std::shared_ptr<const Pattern> pattern = {};  // From an earlier minimum of the same problem.
};

struct Minimum {
  Evaluation at;
  std::optional<BlockDiagonal> block_inverse;  // Of the last step's normal equations.
  double decrease = 0;                         // Of the cost, from the start.
  int iterations = 0;
  bool converged = false;
  bool factorised = false;
  std::shared_ptr<const Pattern> pattern = {};
};

// Lowers the problem's cost from `parameters`, in place, by Gauss-Newton steps that are damped when they overshoot.
// It reuses the memory of a `spent` evaluation.
Minimum minimise(const Problem& problem, std::vector<double>& parameters, const MinimiseOptions& options = {},
                 const std::stop_token& stop = {}, Evaluation spent = {});

}  // namespace crowdcal
