#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/acoustic/array.hpp"

namespace crowdcal {

// The defaults are the experiment of Kreković et al., without noise.
struct ArrayWorld {
  std::size_t microphones = 6;
  std::size_t events = 5;
  int dimensions = 2;
  Point reach_m = {1, 1, 1};          // Microphones are uniform in a box that reaches this far from the origin.
  double source_range_m = kInfinity;  // Sources are at 0.7 to 1.3 times this from the origin.
  double bunching = 0;                // From 0, sounds all around, to 1, all from one direction.
  std::size_t source_places = 0;      // If not 0, the sounds repeat from this many places.
  double missing = 0;                 // The chance that an entry is not heard.
  double noise_m = 0;
  double echoes = 0;  // The chance that an entry is 0.3 to 3 m late.
  double clock_spread_s = 0;
  std::uint64_t seed = 1;
};

struct ArrayScene {
  std::vector<Arrival> arrivals;  // At 343 m/s, in Unix time, by event and then by microphone.
  Geometry truth;                 // A distant sound's time is when it passes the origin.
};

ArrayScene simulate_array(const ArrayWorld& world);

// Each placed microphone's distance from its true position after the best shift, rotation and reflection, and
// kMissing for the others.
std::vector<double> position_misses(const Geometry& found, const Geometry& truth);
// Their root mean square, which is infinite unless all are placed.
double position_rmse(const Geometry& found, const Geometry& truth);

}  // namespace crowdcal
