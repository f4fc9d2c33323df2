#pragma once

#include <cmath>

namespace crowdcal::crowd {

// One observation beside the others in its cell, as levels. Leaving it out of what it is compared with is what keeps
// one sensor's variance from collapsing to zero.
struct Comparison {
  double own = 0;
  double peers = 0;
  double own_variance = 1;
  double peers_variance = 1;
  double usual_variance = 1;  // What own_variance would be for a typical instrument.
  double shape = 1;           // How much noisier this level is than a typical one.
  double trust = 1;           // Near 1, or near 0 for an outlier.

  double say = 1;  // How much it counts among its cell's peers.

  bool is_outlier() const { return trust < 0.03; }
  double residual() const { return own - peers; }
  double variance() const { return own_variance + peers_variance; }
  double z_squared() const { return residual() * residual() / variance(); }
};

}  // namespace crowdcal::crowd
