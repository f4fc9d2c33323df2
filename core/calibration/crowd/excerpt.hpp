#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/calibration/crowd/model.hpp"

namespace crowdcal::crowd {

// A fair sample of a large network's cells, with some dozens for each instrument's every node. It stands in for the
// whole where only the outline matters: in the first rounds of a fit, and in the many refits that check it.
struct Excerpt {
  Network network;
  std::vector<std::uint32_t> cells;  // Their indices in the whole.
  std::vector<double> stands_for;    // For each, how many cells of the whole.

  // The whole's problem over these cells, weighted up so that it holds about as much information.
  Problem stand_in_for(const Problem& whole) const;
};

// Absent if it would not be much smaller than the whole.
std::optional<Excerpt> excerpt_of(const Network& network, const Model& model, unsigned threads);

}  // namespace crowdcal::crowd
