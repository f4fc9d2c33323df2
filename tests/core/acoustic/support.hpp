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

// The true error of the placed microphones over their claimed one, both as root mean squares. It is 0 if there are
// none.
inline double miss_over_claim(const Geometry& found, const Geometry& truth) {
  if (placed(found) == 0) return 0;
  const std::vector<double> misses = position_misses(found, truth);
  double miss = 0;
  double claim = 0;
  for (std::size_t n = 0; n < misses.size(); ++n) {
    if (!found.microphones[n].position) continue;
    miss = std::hypot(miss, misses[n]);
    claim = std::hypot(claim, found.microphones[n].error_m);
  }
  return miss / claim;
}

inline Anchors first_anchors(const Geometry& truth, std::size_t count) {
  Anchors anchors;
  for (std::size_t n = 0; n < count; ++n) anchors[truth.microphones[n].name] = *truth.microphones[n].position;
  return anchors;
}

}  // namespace crowdcal
