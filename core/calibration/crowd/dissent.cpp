#include "core/calibration/crowd/dissent.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

using Observations = std::span<const std::uint32_t>;

constexpr double kLeastShare = 0.1;      // Of the evidence, for a peer to be looked at.
constexpr std::size_t kLeastOthers = 6;  // Peers, to outvote one.

bool is_in_district(const Observation& observation) { return observation.kind == MeetingKind::kDistrict; }

// The sensors that make up much of what those observations meet. weight(k) is an observation's in its cell.
template <class Weight>
std::vector<std::uint32_t> busy_peers(const Network& network, Observations observations, double margin, Weight weight) {
  constexpr std::size_t kLargestSwayedCell = 30;
  std::vector<float> shares(network.instruments.size());  // By sensor, of which there are no more.
  std::vector<std::uint32_t> peers;
  double total = 0;
  for (const std::uint32_t own : observations) {
    const Observation& observation = network.observations[own];
    if (is_in_district(observation)) continue;
    double others = 0;
    network.for_each_peer(own, [&](std::uint32_t other) { others += weight(other); });
    const double own_share = weight(own) / (weight(own) + others);
    total += own_share * others;
    if (network.cell(observation.cell).size() > kLargestSwayedCell) continue;
    network.for_each_peer(own, [&](std::uint32_t other) {
      const Instrument& peer = network.instruments[network.observations[other].instrument];
      if (peer.is_reference) return;
      if (shares[peer.sensor] == 0) peers.push_back(peer.sensor);
      shares[peer.sensor] += static_cast<float>(own_share * weight(other)) + 1e-30F;
    });
  }
  std::erase_if(peers, [&](std::uint32_t peer) { return shares[peer] < kLeastShare * total + margin; });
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
  constexpr std::size_t kLeastMisses = 8;  // Fewer could all be one gust.
  std::vector<const Miss*> counted;
  counted.reserve(misses.size());
  for (const Miss& miss : misses) {
    if (counts(miss)) counted.push_back(&miss);
  }
  if (counted.size() < kLeastMisses) return {};
  std::vector<double> sizes;
  sizes.reserve(counted.size());
  for (std::size_t index = 0; index < counted.size(); index += 1 + counted.size() / 40)
    sizes.push_back(counted[index]->size);
  const double middle = quantile(sizes, 0.5);
  Story sum;
  for (const Miss* miss : counted) {
    const double reach = 2.5 * std::sqrt(miss->variance);
    const double weight = miss->credit / miss->variance;
    sum = {sum.miss + weight * std::clamp(miss->size, middle - reach, middle + reach), sum.information + weight};
  }
  return {sum.miss / sum.information, sum.information};
}

// What one sensor says of those observations, and what the others do. The fit's distrust of either counts for nothing.
class Dispute {
 public:
  Dispute(const Fit& fit, Observations observations, std::uint32_t sensor)
      : fit_(fit), network_(fit.network()), of_references_(instrument_of(observations[0]).is_reference) {
    const auto hours =
        std::ranges::count_if(observations, [&](std::uint32_t k) { return is_in_district(network_.observations[k]); });
    has_district_ = !of_references_ && hours >= 24;
    for (const std::uint32_t own : observations) {
      if (!is_in_district(network_.observations[own])) {
        hear_cell(own, sensor);
      } else if (has_district_) {
        hear_district(own, static_cast<double>(hours));
      }
    }
  }

  bool has_witnesses() const { return (has_district_ || witnesses_.size() >= kLeastOthers) && !by_peer_.empty(); }

  Dissent::Gaps gaps() const {
    const auto cuts = [&](auto field, double low, double high) {
      std::vector<double> values =
          sample_of(by_peer_.size(), [&](std::size_t k) { return static_cast<double>(by_peer_[k].*field); });
      return Range{quantile(values, low), quantile(values, high)};
    };
    const auto within = [&](auto field, Range range) {
      return gap([&](const Miss& miss) { return range.contains(static_cast<double>(miss.*field)); });
    };
    const Range levels = cuts(&Miss::level, 0.4, 0.6);
    const Range times = cuts(&Miss::time_ms, 0.3, 0.7);
    return {within(&Miss::level, {}),
            within(&Miss::level, {.high = levels.low}),
            within(&Miss::level, {.low = levels.high}),
            within(&Miss::time_ms, {.high = times.low}),
            within(&Miss::time_ms, times),
            within(&Miss::time_ms, {.low = times.high})};
  }

 private:
  const Instrument& instrument_of(std::uint32_t k) const {
    return network_.instruments[network_.observations[k].instrument];
  }
  double height(double level) const {
    return std::max({std::abs(level - fit_.model().start.frame.to_true(0)), fit_.spread(), 1e-6});
  }

  void hear_cell(std::uint32_t own, std::uint32_t sensor) {
    const std::uint32_t cell = network_.observations[own].cell;
    const double level = fit_.at().levels[cell];
    const auto miss = [&](double value, double variance) {
      const Comparison& comparison = fit_.comparisons()[own];
      return Miss{network_.time_ms(own), level, (value - comparison.own) / height(level),
                  (comparison.own_variance + variance) / square(height(level)), fit_.independence()[cell]};
    };
    Moments others;
    network_.for_each_peer(own, [&](std::uint32_t k) {
      const Comparison& other = fit_.comparisons()[k];
      if (instrument_of(k).sensor == sensor) return by_peer_.push_back(miss(other.own, other.own_variance));
      others.add(other.own, 0, 1 / other.own_variance);
      if (witnesses_.size() < kLeastOthers) witnesses_.insert(instrument_of(k).sensor);
    });
    if (others.weight() > 0) by_others_.push_back(miss(others.mean_x(), 1 / others.weight()));
  }

  // However many hours it has, a district is one witness, and a loose one: places differ.
  void hear_district(std::uint32_t own, double hours) {
    constexpr double kSiteSd = 0.15;  // Of the log of the level.
    const double district = fit_.comparisons()[own].peers;
    const double here = fit_.model().corrected(network_, own, fit_.parameters());
    by_others_.push_back({network_.time_ms(own), district,
                          (district - here) / std::sqrt(height(district) * height(here)), square(kSiteSd), 1 / hours});
  }

  template <class Counts>
  Dissent::Gap gap(Counts counts) const {
    constexpr double kOthersError = 0.01;  // Of their own calibrations.
    const Story peer = story_of(by_peer_, counts);
    const Story others = story_of(by_others_, counts);
    if (!(peer.information > 0 && others.information > 0)) return {};
    const double variance = 1 / others.information + square(kOthersError);
    const double size = std::abs(peer.miss - others.miss);
    const Dissent::Gap between{size * peer.information / (peer.information + others.information),
                               size / std::sqrt(variance + 1 / peer.information)};
    // A peer whose own gain keeps changing tells no one story. But over a whole fit the references' misses cancel, so
    // if the others' do not, it is holding the crowd away from them.
    const Dissent::Gap held{std::abs(others.miss), std::abs(others.miss) / std::sqrt(variance)};
    const bool is_whole = std::ranges::all_of(by_others_, counts);
    return of_references_ && is_whole && held.standard_errors > between.standard_errors ? held : between;
  }

  const Fit& fit_;
  const Network& network_;
  bool of_references_;
  bool has_district_ = false;
  std::vector<Miss> by_peer_;
  std::vector<Miss> by_others_;
  std::set<std::uint32_t> witnesses_;
};

}  // namespace

std::vector<Dissent> dissents_from(const Fit& fit, Observations observations) {
  std::vector<std::uint32_t> busy = busy_peers(fit.network(), observations, 0,
                                               [&](std::uint32_t k) { return 1 / fit.comparisons()[k].own_variance; });
  // A liar can make itself look noisy, and still pull by its numbers.
  for (const std::uint32_t sensor : busy_peers(fit.network(), observations, 0, [](std::uint32_t) { return 1.0; })) {
    if (std::ranges::find(busy, sensor) == busy.end()) busy.push_back(sensor);
  }
  std::vector<Dissent> dissents;
  for (const std::uint32_t sensor : busy) {
    if (const Dispute dispute(fit, observations, sensor); dispute.has_witnesses())
      dissents.push_back({sensor, dispute.gaps()});
  }
  std::ranges::stable_sort(dissents, std::greater{}, [](const Dissent& dissent) {
    return std::ranges::max(dissent.gaps, {}, &Dissent::Gap::pull).pull;
  });
  return dissents;
}

std::vector<Witnessed> evenly_witnessed(const Fit& fit, std::uint32_t reference) {
  constexpr std::size_t kLeastLeft = 40;
  const Network& network = fit.network();
  const Observations observations = network.instruments[reference].observations;
  const auto sensor_of = [&](std::uint32_t k) {
    return network.instruments[network.observations[k].instrument].sensor;
  };
  std::vector<Witnessed> all;
  std::map<std::uint32_t, std::size_t> counts;
  for (const std::uint32_t own : observations) {
    all.push_back({own, fit.comparisons()[own].peers});
    if (!is_in_district(network.observations[own]))
      network.for_each_peer(own, [&](std::uint32_t k) { ++counts[sensor_of(k)]; });
  }
  if (counts.size() <= kLeastOthers) return all;
  const auto busiest = *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  std::size_t total = 0;
  for (const auto& [sensor, count] : counts) total += count;
  if (3 * busiest.second < total) return all;
  std::vector<Witnessed> without;
  for (const std::uint32_t own : observations) {
    Moments others;
    network.for_each_peer(own, [&](std::uint32_t k) {
      const Comparison& other = fit.comparisons()[k];
      if (sensor_of(k) != busiest.first) others.add(other.own, 0, 1 / other.own_variance);
    });
    if (others.weight() > 0) without.push_back({own, others.mean_x()});
  }
  return without.size() < kLeastLeft ? all : without;
}

bool may_have_a_busy_peer(const Fit& fit, std::uint32_t instrument) {
  const Network& outline = fit.outline();
  return !fit.has_excerpt() || !fit.model().instruments[instrument].sites.empty() ||
         !busy_peers(outline, outline.instruments[instrument].observations, 1, [](std::uint32_t) {
            return 1.0;
          }).empty();
}

}  // namespace crowdcal::crowd
