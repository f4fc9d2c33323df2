#pragma once

#include <span>
#include <vector>

#include "core/calibration/crowd/fit.hpp"

namespace crowdcal::crowd {

// Adds to `findings` the periods in which a reference disagrees with everything around it, and says whether there
// were any. Cheap sensors share their errors, in fog for one, so it takes a gross disagreement to outvote a reference.
bool find_faulty_references(const Fit& fit, std::span<Findings> findings);

// For each instrument, how far the references that it is linked to disagree beyond chance, as a share of the level.
// The fit follows the busiest of them, which need not be the right one.
std::vector<double> discord_among_references(const Fit& fit);

}  // namespace crowdcal::crowd
