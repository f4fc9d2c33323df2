#pragma once

#include <optional>

#include "core/acoustic/model.hpp"

namespace crowdcal::acoustic {

// A start for an array so spread out that some microphones share no sound, which random starts often leave folded.
// It is absent for any other array.
std::optional<Fit> rough_map(const Problem& problem);

}  // namespace crowdcal::acoustic
