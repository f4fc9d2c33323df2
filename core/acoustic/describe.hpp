#pragma once

#include <vector>

#include "core/acoustic/array.hpp"
#include "core/acoustic/survey.hpp"
#include "core/acoustic/verdict.hpp"

namespace crowdcal::acoustic {

// Every microphone and event by name, with none placed yet.
Geometry unplaced(const Survey& survey, const Reasons& reasons);

// Fills in what the fit says of the problem's microphones and events, in the frame, in metres and nanoseconds.
// Without a noise level, no event is held to be too poorly heard and no source's distance is given.
void place(const Survey& survey, const Problem& problem, const Fit& fit, const Motion& frame, double noise,
           Geometry& geometry);

}  // namespace crowdcal::acoustic
