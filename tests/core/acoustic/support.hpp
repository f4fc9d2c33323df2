#pragma once

#include <algorithm>
#include <cmath>

#include "core/acoustic/locate.hpp"
#include "core/simulation/array.hpp"

namespace crowdcal {

inline ArraySettings settings_for(const ArrayWorld& world) {
  return {.dimensions = world.dimensions, .clocks = world.clock_spread_s > 0 ? Clocks::kFree : Clocks::kShared};
}

inline double distance(const Point& one, const Point& other) {
  return std::hypot(one[0] - other[0], one[1] - other[1], one[2] - other[2]);
}

inline std::size_t placed(const Geometry& geometry) {
  return std::ranges::count_if(geometry.microphones,
                               [](const auto& microphone) { return microphone.position.has_value(); });
}

inline Anchors first_anchors(const Geometry& truth, std::size_t count) {
  Anchors anchors;
  for (std::size_t n = 0; n < count; ++n) anchors[truth.microphones[n].name] = *truth.microphones[n].position;
  return anchors;
}

}  // namespace crowdcal
