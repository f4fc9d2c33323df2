#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/calibration/crowd/network.hpp"

namespace crowdcal::crowd {

// A stretch of one instrument's observations that looks wrong.
struct Suspect {
  std::uint32_t instrument = 0;
  std::size_t first = 0;  // Into the instrument's observations.
  std::size_t last = 0;
  double strength = 0;
  const char* reason = "";

  // Of anything that has an entry for each of the instrument's observations.
  template <class Record>
  auto part_of(const Record& record) const {
    return std::span(record).subspan(first, last - first);
  }
  std::span<const std::uint32_t> observations(const Network& network) const {
    return part_of(network.instruments[instrument].observations);
  }
};

// A sensor also looks wrong when its only peer is. This keeps the suspects, strongest first, whose evidence owes
// little to cells that a stronger one explains. The next fit hears the others again.
std::vector<Suspect> without_the_framed(const Network& network, std::vector<Suspect> suspects);

// The moment halfway between an instrument's observations `index - 1` and `index`, or the end of its span.
std::int64_t time_before(const Network& network, const Instrument& instrument, std::size_t index);

// Adds the suspects' stretches to their sensors' faults. Returns whether there were any.
bool convict(const Network& network, const std::vector<Suspect>& suspects, std::span<Findings> findings);

}  // namespace crowdcal::crowd
