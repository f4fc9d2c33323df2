#pragma once

#include <span>
#include <vector>

#include "core/calibration/crowd/comparison.hpp"
#include "core/calibration/crowd/network.hpp"

namespace crowdcal {

// How much of an independent piece of evidence each cell is, from 0 to 1. It scales a whole cell, because scaling
// one member would change how the cell's noise is split, and that biases the gains.
std::vector<double> independence_of_cells(const Network& network, std::span<const Comparison> comparisons,
                                          const QuantitySettings& settings);

}  // namespace crowdcal
