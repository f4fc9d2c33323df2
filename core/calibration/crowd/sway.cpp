#include "core/calibration/crowd/sway.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/support/even_choice.hpp"
#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

constexpr double kLeastShare = 0.1;      // Of the evidence, for a peer to be looked at.
constexpr double kHarmlessPull = 0.025;  // Of the level.
constexpr std::size_t kLeastOthers = 6;  // Peers, to outvote one.

using Observations = std::span<const std::uint32_t>;

// The places of a district may differ, so nobody is contradicted there.
bool is_witnessed(const Observation& observation) { return observation.kind != MeetingKind::kDistrict; }

// The sensors that make up much of what those observations are compared with. weight(k) is an observation's in its
// cell.
template <class Weight>
std::vector<std::uint32_t> busy_peers(const Network& network, Observations observations, double margin, Weight weight) {
  constexpr std::size_t kLargestSwayedCell = 30;
  std::vector<float> shares(network.instruments.size());
  std::vector<std::uint32_t> peers;
  double total = 0;
  for (const std::uint32_t own : observations) {
    const Observation& observation = network.observations[own];
    if (!is_witnessed(observation)) continue;
    double others = 0;
    network.for_each_peer(own, [&](std::uint32_t other) { others += weight(other); });
    const double own_share = weight(own) / (weight(own) + others);
    total += own_share * others;
    if (network.cell(observation.cell).size() > kLargestSwayedCell) continue;
    network.for_each_peer(own, [&](std::uint32_t other) {
      const std::uint32_t peer = network.observations[other].instrument;
      if (shares[peer] == 0) peers.push_back(peer);
      shares[peer] += static_cast<float>(own_share * weight(other)) + 1e-30F;
    });
  }

  std::erase_if(peers, [&](std::uint32_t peer) {
    return shares[peer] < kLeastShare * total + margin || network.instruments[peer].is_reference;
  });
  return peers;
}

// An observation against one peer, or against all the others of its cell.
struct Miss {
  std::int64_t time_ms = 0;
  double level = 0;
  double size = 0;  // As a share of the level.
  double variance = 0;
  double credit = 1;
};

struct Story {
  double miss = 0;
  double information = 0;
};

template <class Counts>
Story story_of(std::span<const Miss> misses, Counts counts) {
  std::vector<double> sizes;
  for (const Miss& miss : misses) {
    if (counts(miss)) sizes.push_back(miss.size);
  }
  const double middle = quantile(sizes, 0.5);
  Moments sum;
  for (const Miss& miss : misses) {
    const double reach = 2.5 * std::sqrt(miss.variance);
    if (counts(miss)) sum.add(std::clamp(miss.size, middle - reach, middle + reach), 0, miss.credit / miss.variance);
  }
  return {sum.mean_x(), sum.weight()};
}

// Between one peer's story and the others'.
struct Gap {
  double pull = 0;  // How far it moves the fit, as a share of the level.
  double standard_errors = 0;
};
using Gaps = std::array<Gap, 6>;

// What one peer says of those observations, and what the others do. The fit's distrust of either counts for nothing.
class Dispute {
 public:
  Dispute(const Fit& fit, Observations observations, std::uint32_t peer) {
    const Network& network = fit.network();
    const double zero = fit.model().start.frame.to_true(0);
    for (const std::uint32_t own : observations) {
      if (!is_witnessed(network.observations[own])) continue;
      const std::uint32_t cell = network.observations[own].cell;
      const double level = fit.at().levels[cell];
      const double height = std::max({std::abs(level - zero), fit.spread(), 1e-6});
      const auto miss = [&](double value, double variance) {
        const Comparison& comparison = fit.comparisons()[own];
        return Miss{network.time_ms(own), level, (value - comparison.own) / height,
                    (comparison.own_variance + variance) / square(height), fit.independence()[cell]};
      };
      Moments others;
      network.for_each_peer(own, [&](std::uint32_t k) {
        const Comparison& other = fit.comparisons()[k];
        const std::uint32_t instrument = network.observations[k].instrument;
        if (instrument == peer) return by_peer_.push_back(miss(other.own, other.own_variance));
        others.add(other.own, 0, 1 / other.own_variance);
        if (witnesses_.size() < kLeastOthers) witnesses_.insert(instrument);
      });
      if (others.weight() > 0) by_others_.push_back(miss(others.mean_x(), 1 / others.weight()));
    }
  }

  bool has_witnesses() const { return witnesses_.size() >= kLeastOthers && !by_peer_.empty(); }

  // A lie may be told only of high values, or only for a while. So there is a gap for each of several parts.
  Gaps gaps() const {
    const auto within = [&](auto field, double from, double to) {
      std::vector<double> values =
          sample_of(by_peer_.size(), [&](std::size_t k) { return static_cast<double>(by_peer_[k].*field); });
      const Range range{from > 0 ? quantile(values, from) : -kInfinity, to < 1 ? quantile(values, to) : kInfinity};
      return gap([&](const Miss& miss) { return range.contains(static_cast<double>(miss.*field)); });
    };
    return {within(&Miss::level, 0, 1),     within(&Miss::level, 0, 0.4),     within(&Miss::level, 0.6, 1),
            within(&Miss::time_ms, 0, 0.3), within(&Miss::time_ms, 0.3, 0.7), within(&Miss::time_ms, 0.7, 1)};
  }

 private:
  template <class Counts>
  Gap gap(Counts counts) const {
    constexpr double kOthersError = 0.01;  // Of their own calibrations.
    const Story peer = story_of(by_peer_, counts);
    const Story others = story_of(by_others_, counts);
    if (!(peer.information > 0 && others.information > 0)) return {};
    const double size = std::abs(peer.miss - others.miss);
    return {size * peer.information / (peer.information + others.information),
            size / std::sqrt(1 / peer.information + 1 / others.information + square(kOthersError))};
  }

  std::vector<Miss> by_peer_;
  std::vector<Miss> by_others_;
  std::set<std::uint32_t> witnesses_;
};

struct Dissent {
  std::uint32_t peer = 0;
  Gaps gaps;

  bool is_serious(double standard_errors) const {
    return std::ranges::any_of(
        gaps, [&](Gap gap) { return gap.pull > kHarmlessPull && gap.standard_errors > standard_errors; });
  }
};

// One for each busy peer, however slight, the strongest pull first. It hears an even choice of at `most` so many.
std::vector<Dissent> dissents_from(const Fit& fit, Observations all, std::size_t most) {
  const std::vector<std::uint32_t> observations = even_choice(all, most);
  std::vector<Dissent> dissents;
  for (const std::uint32_t peer : busy_peers(fit.network(), observations, 0,
                                             [&](std::uint32_t k) { return 1 / fit.comparisons()[k].own_variance; })) {
    if (const Dispute dispute(fit, observations, peer); dispute.has_witnesses())
      dissents.push_back({peer, dispute.gaps()});
  }
  std::ranges::stable_sort(dissents, std::greater{},
                           [](const Dissent& dissent) { return std::ranges::max(dissent.gaps, {}, &Gap::pull).pull; });
  return dissents;
}

// Small lies to many add up to a chi-square, where none alone would show. No one dissent can make up the sum.
bool add_up(std::span<const Gaps> dissents) {
  constexpr double kMostOfOne = 9;
  const auto count = static_cast<double>(dissents.size());
  for (std::size_t part = 0; part < Gaps{}.size(); ++part) {
    double chi_square = 0;
    double pull = 0;
    for (const Gaps& gaps : dissents) {
      chi_square += std::min(square(gaps[part].standard_errors), kMostOfOne);
      pull += gaps[part].pull;
    }
    if (chi_square > count + 10 + 4 * std::sqrt(2 * count) && pull > kHarmlessPull * count) return true;
  }
  return false;
}

// An instrument's observations in the cells that hold a peer of that kind.
template <class IsMeant>
std::vector<std::uint32_t> shared_with(const Network& network, std::uint32_t index, IsMeant is_meant) {
  std::vector<std::uint32_t> shared = network.instruments[index].observations;
  std::erase_if(shared, [&](std::uint32_t own) {
    bool found = false;
    network.for_each_peer(
        own, [&](std::uint32_t other) { found = found || is_meant(network.observations[other].instrument); });
    return !found;
  });
  return shared;
}

bool leave_out(const Network& network, Observations observations, std::span<Findings> findings) {
  if (observations.empty()) return false;
  std::vector<const Attendance*>& unheard =
      findings[network.instruments[network.observations[observations[0]].instrument].sensor].unheard;
  for (const std::uint32_t k : observations) unheard.push_back(network.observations[k].attendance);
  std::ranges::sort(unheard);
  return true;
}

// The crowd is those who are away from the references for the most part.
bool keep_from_the_crowd(const Network& network, std::uint32_t index, std::span<Findings> findings) {
  std::vector<std::size_t> beside_references(network.instruments.size());
  for (std::size_t cell = 0; cell < network.cells(); ++cell) {
    const auto is_reference = [&](const Observation& one) { return network.instruments[one.instrument].is_reference; };
    if (!is_witnessed(network.cell(cell)[0]) || std::ranges::none_of(network.cell(cell), is_reference)) continue;
    for (const Observation& one : network.cell(cell)) ++beside_references[one.instrument];
  }
  const auto is_of_the_crowd = [&](std::uint32_t other) {
    return !network.instruments[other].is_reference &&
           2 * beside_references[other] < network.instruments[other].observations.size();
  };
  if (!leave_out(network, shared_with(network, index, is_of_the_crowd), findings)) return false;
  return findings[network.instruments[index].sensor].misled_the_crowd = true;
}

// The one with more meetings elsewhere stays away. Two that are nearly always together have no second face to show.
bool part(const Network& network, std::uint32_t one, std::uint32_t other, std::span<Findings> findings) {
  const auto rank = [&](std::uint32_t index) {
    return std::pair(network.instruments[index].observations.size(), index);
  };
  if (rank(one) < rank(other)) std::swap(one, other);
  const std::vector<std::uint32_t> shared =
      shared_with(network, one, [&](std::uint32_t peer) { return peer == other; });
  return 5 * shared.size() < 4 * network.instruments[one].observations.size() && leave_out(network, shared, findings);
}

}  // namespace

bool find_sway_over_references(const Fit& fit, std::span<Findings> findings) {
  constexpr double kStandardErrors = 3;
  const Network& network = fit.network();
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_group;
  for (std::size_t index = 0; index < network.instruments.size(); ++index) {
    const Instrument& instrument = network.instruments[index];
    if (instrument.is_reference)
      std::ranges::copy(instrument.observations, std::back_inserter(by_group[network.all_links.group[index]]));
  }
  bool found = false;
  for (const auto& [group, observations] : by_group) {
    const auto is_kept_away = [&](const Dissent& dissent) {
      return dissent.is_serious(kStandardErrors) && keep_from_the_crowd(network, dissent.peer, findings);
    };
    found = std::ranges::any_of(dissents_from(fit, observations, 30'000), is_kept_away) || found;
  }
  return found;
}

bool find_sway_over_sensors(const Fit& fit, std::span<Findings> findings) {
  constexpr double kStandardErrors = 4;  // More, since there are many sensors to ask.

  const Network& network = fit.network();
  const Network& outline = fit.outline();
  std::vector<std::vector<Dissent>> dissents(network.instruments.size());
  parallel_for(dissents.size(), fit.threads(), [&](std::size_t index) {
    if (network.instruments[index].is_reference) return;
    // A look at the excerpt spares most instruments of a large crowd the full one.
    if (fit.has_excerpt() &&
        busy_peers(outline, outline.instruments[index].observations, 1, [](std::uint32_t) { return 1.0; }).empty())
      return;
    dissents[index] = dissents_from(fit, network.instruments[index].observations, 3000);
  });
  std::map<std::uint32_t, std::vector<Gaps>> by_peer;
  for (const std::vector<Dissent>& own : dissents) {
    for (const Dissent& dissent : own) by_peer[dissent.peer].push_back(dissent.gaps);
  }
  // A liar is among everybody else's witnesses, so only the busiest case is decided at a time.
  std::vector<std::pair<std::size_t, std::uint32_t>> misleaders;
  for (const auto& [peer, gaps] : by_peer) {
    if (add_up(gaps)) misleaders.emplace_back(gaps.size(), peer);
  }
  std::ranges::sort(misleaders, std::greater{});
  if (std::ranges::any_of(misleaders,
                          [&](const auto& one) { return keep_from_the_crowd(network, one.second, findings); }))
    return true;
  bool found = false;
  for (std::uint32_t index = 0; index < dissents.size(); ++index) {
    const auto is_parted = [&](const Dissent& dissent) {
      return dissent.is_serious(kStandardErrors) && part(network, index, dissent.peer, findings);
    };
    found = std::ranges::any_of(dissents[index], is_parted) || found;
  }
  return found;
}

}  // namespace crowdcal::crowd
