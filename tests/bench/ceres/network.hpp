#pragma once

#include <cstdint>

#include "core/calibration/engine/problem.hpp"

namespace crowdcal {

// A plain calibration of about that many sensors, each with one offset and one log gain. Their homes lie on a square
// grid and they meet within a few homes of their own, so a larger network is a wider town and not a denser one.
Problem simulate_network(std::uint32_t sensors, std::uint64_t seed);

}  // namespace crowdcal
