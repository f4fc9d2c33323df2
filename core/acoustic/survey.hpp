#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/acoustic/array.hpp"
#include "core/acoustic/model.hpp"
#include "core/support/result.hpp"

namespace crowdcal::acoustic {

// Arrivals as a problem, and what leads back from the solver's units to names, seconds and metres.
// An entry's time is event_ns + clock_ns + path * unit_ns. The large parts are taken off as integers.
struct Survey {
  Problem problem;
  std::vector<std::string> microphone_names;
  std::vector<std::string> event_names;
  std::vector<std::int64_t> event_ns;
  std::vector<std::int64_t> clock_ns;
  double unit_ns = 1;
  double unit_m = 1;
  std::size_t replaced = 0;  // Rows that a later row with another time replaced.
};

Result<Survey> survey_of(std::span<const Arrival> arrivals, const ArraySettings& settings);

// Arithmetic on times that wraps around instead of overflowing, whatever the input.
inline std::int64_t minus(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) - static_cast<std::uint64_t>(right));
}

// Enough events to find the array's shape. An event that joins microphones seldom heard together is always taken.
Problem sample_of(const Problem& problem, Random& random);

// For each microphone, the lowest index among those that shared events link it to.
std::vector<std::size_t> groups_of(const Problem& problem);

}  // namespace crowdcal::acoustic
