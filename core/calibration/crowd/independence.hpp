#pragma once

#include <span>
#include <vector>

#include "core/calibration/crowd/comparison.hpp"
#include "core/calibration/crowd/network.hpp"

namespace crowdcal::crowd {

// These say how much of an independent piece of evidence each cell is, from 0 to 1. That scales a whole cell, because
// scaling one member would change how the cell's noise is split, and that biases the gains.

// A stay in one place counts for two windows, and for each further one by the share of the campaign's variation that it
// covers: little for a night in a garage, all for a month beside a station. A cell counts as much as its freshest
// member.
std::vector<double> credit_stays(const Network& network, std::span<const Comparison> comparisons);

// Lowers that `credit` further, by how far each instrument's residuals hang together within a day.
std::vector<double> discount_shared_errors(const Network& network, std::span<const Comparison> comparisons,
                                           std::vector<double> credit, unsigned threads);

}  // namespace crowdcal::crowd
