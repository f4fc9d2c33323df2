#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/data/readings.hpp"
#include "core/privacy/rules.hpp"

namespace crowdcal {

// The rows of one sensor's day that have a fix and are well away from every place where it began or ended a ride or
// made a long stop. Each such place is hidden by a disc of radius 2 * trim_m. The disc's centre is off by up to trim_m,
// in a way that only `secret` decides, so that the points where tracks break off do not ring the place itself.
std::vector<std::size_t> rows_in_transit(const Series& day, const PublicRules& rules, std::uint64_t secret);

}  // namespace crowdcal
