#include "core/calibration/crowd/sway.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/calibration/crowd/dissent.hpp"
#include "core/support/even_choice.hpp"
#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

using ObservationList = std::vector<std::uint32_t>;

constexpr double kHarmlessPull = 0.025;  // Of the level.
constexpr double kHarmlessToOne = 0.04;

bool is_serious(const Dissent& dissent, double pull, double standard_errors) {
  return std::ranges::any_of(
      dissent.gaps, [&](Dissent::Gap gap) { return gap.pull > pull && gap.standard_errors > standard_errors; });
}

// Small lies to many add up to a chi-square, where none alone would show. No one dissent can make up the sum.
bool add_up(std::span<const Dissent::Gaps> dissents) {
  constexpr double kMostOfOne = 9;
  const auto count = static_cast<double>(dissents.size());
  for (std::size_t part = 0; part < Dissent::Gaps{}.size(); ++part) {
    double chi_square = 0;
    double pull = 0;
    for (const Dissent::Gaps& gaps : dissents) {
      chi_square += std::min(square(gaps[part].standard_errors), kMostOfOne);
      pull += gaps[part].pull;
    }
    if (chi_square > count + 10 + 4 * std::sqrt(2 * count) && pull > kHarmlessPull * count) return true;
  }
  return false;
}

// Over all its instruments.
ObservationList observations_of(const Network& network, std::uint32_t sensor) {
  ObservationList all;
  for (const Instrument& instrument : network.instruments) {
    if (instrument.sensor == sensor) all.append_range(instrument.observations);
  }
  return all;
}

// Those that are in a cell with a peer whose instrument is meant. A district is not a meeting of that kind.
template <class IsMeant>
ObservationList shared_with(const Network& network, ObservationList observations, IsMeant is_meant) {
  std::erase_if(observations, [&](std::uint32_t own) {
    if (network.observations[own].kind == MeetingKind::kDistrict) return true;
    bool found = false;
    network.for_each_peer(
        own, [&](std::uint32_t other) { found = found || is_meant(network.observations[other].instrument); });
    return !found;
  });
  return observations;
}

bool leave_out(const Network& network, const ObservationList& observations, Findings& findings) {
  for (const std::uint32_t k : observations) findings.unheard.push_back(network.observations[k].attendance);
  std::ranges::sort(findings.unheard);
  return !observations.empty();
}

// The crowd is those who are away from the references for the most part. Whoever reaches one only through this sensor
// is no part of it, and has to go on trusting it.
bool keep_from_the_crowd(const Network& network, std::uint32_t sensor, std::span<Findings> findings) {
  std::vector<std::size_t> beside_references(network.instruments.size());
  for (std::size_t cell = 0; cell < network.cells(); ++cell) {
    const auto is_reference = [&](const Observation& one) { return network.instruments[one.instrument].is_reference; };
    if (network.cell(cell)[0].kind == MeetingKind::kDistrict || std::ranges::none_of(network.cell(cell), is_reference))
      continue;
    for (const Observation& one : network.cell(cell)) ++beside_references[one.instrument];
  }
  const Links without = network.links([&](const Observation& one) {
    return one.kind != MeetingKind::kSamePlace && network.instruments[one.instrument].sensor != sensor;
  });
  const auto is_of_the_crowd = [&](std::uint32_t other) {
    const bool depends_on_it = network.all_links.hops[other] && !without.hops[other] && without.rendezvous[other] > 0;
    return !network.instruments[other].is_reference && !depends_on_it &&
           2 * beside_references[other] < network.instruments[other].observations.size();
  };
  if (!leave_out(network, shared_with(network, observations_of(network, sensor), is_of_the_crowd), findings[sensor]))
    return false;
  findings[sensor].misled_the_crowd = true;
  return true;
}

// The one with more meetings elsewhere stays away. Two that are nearly always together have no second face to show.
bool part(const Network& network, std::uint32_t one, std::uint32_t other, std::span<Findings> findings) {
  ObservationList own = observations_of(network, one);
  if (ObservationList theirs = observations_of(network, other); own.size() < theirs.size()) {
    std::swap(one, other);
    own = std::move(theirs);
  }
  const ObservationList shared =
      shared_with(network, own, [&](std::uint32_t peer) { return network.instruments[peer].sensor == other; });
  if (5 * shared.size() >= 4 * own.size() || !leave_out(network, shared, findings[one])) return false;
  findings[one].was_parted = findings[other].was_parted = true;
  return true;
}

}  // namespace

bool find_sway_over_references(const Fit& fit, std::span<Findings> findings) {
  constexpr double kStandardErrors = 3;
  constexpr std::size_t kMostHeard = 30'000;
  const Network& network = fit.network();
  std::map<std::uint32_t, ObservationList> by_group;
  for (std::size_t index = 0; index < network.instruments.size(); ++index) {
    const Instrument& instrument = network.instruments[index];
    if (instrument.is_reference)
      std::ranges::copy(instrument.observations, std::back_inserter(by_group[network.all_links.group[index]]));
  }
  bool found = false;
  for (const auto& [group, observations] : by_group) {
    const auto is_kept_away = [&](const Dissent& dissent) {
      return is_serious(dissent, kHarmlessPull, kStandardErrors) &&
             keep_from_the_crowd(network, dissent.sensor, findings);
    };
    found = std::ranges::any_of(dissents_from(fit, even_choice(std::span(observations), kMostHeard)), is_kept_away) ||
            found;
  }
  return found;
}

bool find_unsteady_hub(const Fit& fit, const Changes& changes, std::span<Findings> findings) {
  constexpr std::size_t kLeastCrowd = 12;
  constexpr double kMostUnsteady = 0.3;
  std::vector<std::size_t> counts(findings.size());
  for (const Instrument& one : fit.network().instruments)
    counts[one.sensor] += one.is_reference ? 0 : one.observations.size();
  if (counts.size() < kLeastCrowd) return false;
  const std::size_t hub = std::ranges::max_element(counts) - counts.begin();
  const std::size_t most = std::exchange(counts[hub], 0);
  if (3 * most < fit.network().cells() || most < 2 * std::ranges::max(counts)) return false;
  std::vector<Findings> all(findings.begin(), findings.end());
  changes.find_jumps(all);
  if (all[hub].jumps_ms == findings[hub].jumps_ms) changes.find_drift(all);
  const bool found = all[hub].jumps_ms != findings[hub].jumps_ms || all[hub].drifts != findings[hub].drifts;
  findings[hub] = all[hub];
  return found || (changes.unsteadiness(hub) > kMostUnsteady && keep_from_the_crowd(fit.network(), hub, findings));
}

bool find_sway_over_sensors(const Fit& fit, std::span<Findings> findings) {
  // The more sensors there are to ask, the more it takes.
  const double standard_errors = std::sqrt(16 + 5 * std::log(std::max(static_cast<double>(findings.size()) / 60, 1.0)));
  constexpr std::size_t kMostHeard = 3000;
  const Network& network = fit.network();
  std::vector<std::vector<Dissent>> dissents(network.instruments.size());
  parallel_for(dissents.size(), fit.threads(), [&](std::size_t index) {
    const Instrument& instrument = network.instruments[index];
    if (!instrument.is_reference && may_have_a_busy_peer(fit, index))
      dissents[index] = dissents_from(fit, even_choice(std::span(instrument.observations), kMostHeard));
  });
  std::vector<std::vector<Dissent::Gaps>> by_sensor(findings.size());
  for (const std::vector<Dissent>& own : dissents) {
    for (const Dissent& dissent : own) by_sensor[dissent.sensor].push_back(dissent.gaps);
  }
  // A liar is among everybody else's witnesses, so only the busiest case is decided at a time.
  std::vector<std::uint32_t> misleaders;
  for (const Instrument& instrument : network.instruments) {
    if (instrument.span.from_ms == kBeforeAll && add_up(by_sensor[instrument.sensor]))
      misleaders.push_back(instrument.sensor);
  }
  std::ranges::stable_sort(misleaders, std::greater{}, [&](std::uint32_t sensor) { return by_sensor[sensor].size(); });
  if (std::ranges::any_of(misleaders,
                          [&](std::uint32_t sensor) { return keep_from_the_crowd(network, sensor, findings); }))
    return true;
  bool found = false;
  for (std::uint32_t index = 0; index < dissents.size(); ++index) {
    const auto is_parted = [&](const Dissent& dissent) {
      return is_serious(dissent, kHarmlessToOne, standard_errors) &&
             part(network, network.instruments[index].sensor, dissent.sensor, findings);
    };
    found = std::ranges::any_of(dissents[index], is_parted) || found;
  }
  return found;
}

}  // namespace crowdcal::crowd
