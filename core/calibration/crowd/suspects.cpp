#include "core/calibration/crowd/suspects.hpp"

#include <algorithm>
#include <numeric>

namespace crowdcal::crowd {

std::vector<Suspect> without_the_framed(const Network& network, std::vector<Suspect> suspects) {
  constexpr std::size_t kLargestSwayedCell = 3;
  std::ranges::stable_sort(suspects, std::greater{}, &Suspect::strength);
  std::vector<bool> explained(network.cells());
  std::vector<Suspect> kept;
  for (const Suspect& suspect : suspects) {
    const std::span<const std::uint32_t> observations = suspect.observations(network);
    const auto is_explained = [&](std::uint32_t k) -> bool { return explained[network.observations[k].cell]; };
    if (5 * std::ranges::count_if(observations, is_explained) > std::ssize(observations)) continue;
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

bool convict(const Network& network, const std::vector<Suspect>& suspects, std::span<Findings> findings) {
  for (const Suspect& suspect : suspects) {
    const Instrument& instrument = network.instruments[suspect.instrument];
    Fault fault{{time_before(network, instrument, suspect.first), time_before(network, instrument, suspect.last)},
                suspect.reason};
    // Days without a comparison, as when a station is down, are no part of a fault that has sound ones beyond them.
    const std::span<const std::uint32_t> seen = suspect.observations(network);
    if (suspect.first > 0)
      fault.span.from_ms = std::max(fault.span.from_ms, network.time_ms(seen.front()) - kDayMs / 2);
    if (suspect.last < instrument.observations.size())
      fault.span.to_ms = std::min(fault.span.to_ms, network.time_ms(seen.back()) + kDayMs / 2);
    std::vector<Fault>& faults = findings[instrument.sensor].faults;
    std::erase_if(faults, [&](const Fault& known) {
      if (known.span.from_ms > fault.span.to_ms || known.span.to_ms < fault.span.from_ms) return false;
      fault.span = {std::min(known.span.from_ms, fault.span.from_ms), std::max(known.span.to_ms, fault.span.to_ms)};
      fault.reason = known.reason;
      return true;
    });
    faults.insert(
        std::ranges::upper_bound(faults, fault.span.from_ms, {}, [](const Fault& known) { return known.span.from_ms; }),
        fault);
  }
  return !suspects.empty();
}

}  // namespace crowdcal::crowd
