#pragma once

#include <cstddef>
#include <vector>

#include "core/acoustic/algebra.hpp"
#include "core/acoustic/search.hpp"

// Sound fixes an array's shape, but not where it is, how it is turned or which mirror image it is.
namespace crowdcal::acoustic {

struct Anchor {
  std::size_t microphone = 0;
  Vector3d position;  // In the solver's unit.
};

struct Frame {
  Motion motion;          // From the solver's coordinates.
  int open_axes = 0;      // How many axes the convention had to choose.
  double misfit = 0;      // The anchors' root mean square distance from their fitted places.
  std::size_t worst = 0;  // The anchor's microphone that is farthest from its fitted place.
  Shape anchors;          // In the solver's coordinates.
};

// The frame of those anchors that have entries. What they leave open is settled by convention: the first microphone
// is at the origin, and each open axis in turn points to the first microphone that is well off the axes before it.
Frame frame_of(const Problem& problem, const Fit& fit, const std::vector<Anchor>& anchors);

// Holds the anchors at their known positions and fits the rest again, unless the times contradict them.
void pin_anchors(Problem& problem, Solution& solution, const std::vector<Anchor>& anchors);

}  // namespace crowdcal::acoustic
