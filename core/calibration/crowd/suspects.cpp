#include "core/calibration/crowd/suspects.hpp"

#include <algorithm>
#include <numeric>

namespace crowdcal {

std::vector<Suspect> without_the_framed(const Network& network, std::vector<Suspect> suspects) {
  constexpr std::size_t kLargestSwayedCell = 3;
  std::ranges::stable_sort(suspects, std::greater{}, &Suspect::strength);
  std::vector<bool> explained(network.cells());
  std::vector<Suspect> kept;
  for (const Suspect& suspect : suspects) {
    const std::span<const std::uint32_t> observations = suspect.observations(network);
    const auto is_explained = [&](std::uint32_t k) -> bool { return explained[network.observations[k].cell]; };
    if (3 * std::ranges::count_if(observations, is_explained) > std::ssize(observations)) continue;
    for (const std::uint32_t k : observations) {
      const std::uint32_t cell = network.observations[k].cell;
      if (network.cell(cell).size() <= kLargestSwayedCell) explained[cell] = true;
    }
    kept.push_back(suspect);
  }
  return kept;
}

std::int64_t time_before(const Network& network, const Instrument& instrument, std::size_t index) {
  if (index == 0) return instrument.span.from_ms;
  if (index == instrument.observations.size()) return instrument.span.to_ms;
  return std::midpoint(network.time_ms(instrument.observations[index - 1]) + 1,
                       network.time_ms(instrument.observations[index]));
}

}  // namespace crowdcal
