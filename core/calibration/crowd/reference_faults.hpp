#pragma once

#include <span>

#include "core/calibration/crowd/fit.hpp"

namespace crowdcal {

// Adds to `findings` the periods in which a reference disagrees with everything around it, and says whether there
// were any. Cheap sensors share their errors, in fog for one, so it takes a gross disagreement to outvote a reference.
bool find_faulty_references(const Fit& fit, std::span<Findings> findings);

}  // namespace crowdcal
