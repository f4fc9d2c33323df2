#pragma once

#include "core/calibration/paper/matrix.hpp"
#include "core/support/run_options.hpp"

namespace crowdcal {

// Which of the priors are still to be chosen.
struct OpenChoices {
  bool mu = false;
  bool lambda = false;
  bool atoms = false;
};

// Chooses them one after another, each by how well fits predict readings and reference values that were held out.
// Of values that do about equally well, the one that assumes least is taken.
Priors choose_priors(const SensedMatrix& matrix, Priors priors, OpenChoices open, const RunOptions& options);

}  // namespace crowdcal
