#pragma once

#include <optional>
#include <vector>

#include "core/acoustic/model.hpp"
#include "core/support/run_options.hpp"

namespace crowdcal::acoustic {

struct Solution {
  Fit fit;
  std::vector<Microphones> rivals;  // Where other starts ended that explain the data about as well.
  std::optional<Fit> if_near;       // The fit with a curvature that is too faint to be worth fitting, if there is one.
};

// The default method: restarts on a sample of the events, in the far field and where need be in the near field,
// under a loss that narrows to the noise. It sets the entries' weights.
Solution search(Problem& problem, const RunOptions& run);

// The first fit, and those of the others that are its rivals.
Solution with_rivals(const Problem& problem, std::vector<Fit> fits);

}  // namespace crowdcal::acoustic
