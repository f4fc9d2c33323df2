#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/calibration/crowd/fit.hpp"

namespace crowdcal::crowd {

// How one busy sensor's story of some observations differs from that of all their other peers.
struct Dissent {
  struct Gap {
    double pull = 0;  // How far it moves the fit, as a share of the level.
    double standard_errors = 0;
  };
  // A lie may be told only of high values, or only for a while. So there is a gap for each of several parts.
  using Gaps = std::array<Gap, 6>;

  std::uint32_t sensor = 0;
  Gaps gaps;
};

// One for each sensor that makes up much of what the observations are compared with, however slight its dissent, the
// strongest pull first. There are none without enough other peers to outvote it.
std::vector<Dissent> dissents_from(const Fit& fit, std::span<const std::uint32_t> observations);

struct Witnessed {
  std::uint32_t observation = 0;
  double peers = 0;
};

// A reference's observations and their peers' levels. If one sensor is in most of them and there are enough others, it
// is left out, so that it cannot make the reference look wrong on its own.
std::vector<Witnessed> evenly_witnessed(const Fit& fit, std::uint32_t reference);

// A quick look at the excerpt, which spares most instruments of a large crowd the full one.
bool may_have_a_busy_peer(const Fit& fit, std::uint32_t instrument);

}  // namespace crowdcal::crowd
