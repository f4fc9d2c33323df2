#pragma once

#include <span>

#include "core/data/outcome.hpp"
#include "core/scene/track.hpp"

namespace crowdcal {

// Adds to a finished outcome, in plain words, what the run left out or followed, and what needs looking into.
void add_remarks(std::span<const TrackReport> reports, Outcome& outcome);

}  // namespace crowdcal
