#include "core/calibration/crowd/faults.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/calibration/crowd/suspects.hpp"
#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

using Indices = std::span<const std::uint32_t>;

constexpr const char* kStuck = "Stuck: its value stayed the same while the air around it changed. Clean or restart it.";
constexpr const char* kIndoors =
    "Probably indoors or covered: its values vary smoothly, but not with the air around it.";
constexpr const char* kErratic =
    "Erratic: its values leap about, unrelated to the air around it. Check its wiring and inlet.";
constexpr const char* kSetAside = "Set aside: this reference disagreed with everything around it.";

constexpr std::size_t kLeastHours = 4;  // Distinct hours with a comparison, behind any accusation.

std::size_t hours_among(const Network& network, Indices observations) {
  std::size_t hours = 0;
  for_each_run(observations, [&](std::uint32_t k) { return network.time_ms(k) / kHourMs; }, [&](Indices) { ++hours; });
  return hours;
}

// How well a stretch follows its peers, by rank, so that neither spikes nor a wrong line matter.
struct Following {
  double correlation = 0;
  double expected = 0;  // Of a typical instrument there; near 0 where the air did not vary.

  bool can_tell() const { return expected > 0.75; }
  bool follows() const { return correlation > 0.6 * expected; }
};

Following following(const Fit& fit, Indices observations) {
  std::vector<double> own;
  std::vector<double> peers;
  std::vector<double> noise;
  for (const std::uint32_t k : observations) {
    const Comparison& comparison = fit.comparisons()[k];
    own.push_back(comparison.own);
    peers.push_back(comparison.peers);
    noise.push_back(comparison.usual_variance + comparison.peers_variance);
  }
  const double signal = square(robust_sd(peers));
  return {rank_correlation(own, peers), signal > 0 ? std::sqrt(std::max(0.0, 1 - median(noise) / signal)) : 0};
}

const char* reason_for(const Fit& fit, Indices observations) {
  Moments steps;
  for (std::size_t index = 1; index < observations.size(); ++index) {
    steps.add(fit.comparisons()[observations[index - 1]].own, fit.comparisons()[observations[index]].own);
  }
  return steps.slope() < 0.4 ? kErratic : kIndoors;
}

// A reference is not to blame for what it shares with another reference.
double least_residual(const Fit& fit, std::uint32_t k, Line correction) {
  const Network& network = fit.network();
  const double own = correction.to_true(fit.comparisons()[k].own);
  double least = std::abs(own - fit.comparisons()[k].peers);
  if (!network.instruments[network.observations[k].instrument].is_reference) return least;
  const std::uint32_t cell = network.observations[k].cell;
  for (std::uint32_t other = network.cell_start[cell]; other < network.cell_start[cell + 1]; ++other) {
    if (other == k || !network.instruments[network.observations[other].instrument].is_reference) continue;
    least = std::min(least, std::abs(own - fit.comparisons()[other].own));
  }
  return least;
}

// The log odds of "unrelated to the air" over "sound, with heavy tails", capped so that no one reading convicts.
double odds_of_fault(const Fit& fit, std::uint32_t k, Line correction) {
  const Comparison& comparison = fit.comparisons()[k];
  const double sound = std::min(comparison.own_variance, 4 * comparison.usual_variance) + comparison.peers_variance +
                       square(fit.spread() / 20);
  const double faulty = sound + square(fit.spread());
  const double miss = square(least_residual(fit, k, correction));
  return std::clamp(2.5 * std::log((4 + miss / sound) / (4 + miss / faulty)) + 0.5 * std::log(sound / faulty), -2.0,
                    2.0);
}

// The stretches whose summed odds are highest. An hour counts as two comparisons at most, and an hour in a district as
// a third of one, since a neighbour's stove is real air.
std::vector<Suspect> bad_stretches(const Fit& fit, std::uint32_t index, Line correction) {
  constexpr double kEnoughOdds = 10;
  const Network& network = fit.network();
  const Instrument& instrument = network.instruments[index];
  std::vector<Suspect> stretches;
  Suspect best{index};
  std::size_t first = 0;
  std::size_t next = 0;
  double sum = 0;
  const auto close = [&] {
    if (best.strength > kEnoughOdds && hours_among(network, best.observations(network)) >= kLeastHours)
      stretches.push_back(best);
    best.strength = sum = 0;
    first = next;
  };
  for_each_run(
      instrument.observations, [&](std::uint32_t k) { return network.time_ms(k) / kHourMs; },
      [&](Indices hour) {
        for (const std::uint32_t k : hour) {
          const double weight = network.observations[k].kind == MeetingKind::kDistrict
                                    ? 1.0 / 3
                                    : std::min(1.0, 2 / static_cast<double>(hour.size()));
          sum += weight * odds_of_fault(fit, k, correction);
          ++next;
          if (sum > best.strength) best = {index, first, next, sum};
          if (sum <= 0 || sum < best.strength - 2 * kEnoughOdds) close();
        }
      });
  close();
  return stretches;
}

// An instrument that was wrong for a while has a fitted line that suits neither part. This tries the lines of several
// parts of its life, and returns the one under which the most of it looks sound.
Line soundest_line(const Fit& fit, Indices all) {
  constexpr std::size_t kParts = 8;
  const auto total_odds = [&](Line correction) {
    double sum = 0;
    for (std::size_t index = 0; index < all.size(); index += 1 + all.size() / 500)
      sum += odds_of_fault(fit, all[index], correction);
    return sum;
  };
  Line best;
  double least = total_odds(best);
  least -= 0.1 * std::abs(least);
  for (std::size_t part = 0; part + 1 < kParts && all.size() >= 2 * kParts; ++part) {
    std::vector<double> own;
    std::vector<double> peers;
    for (const std::uint32_t k : all.subspan(all.size() * part / kParts, 2 * all.size() / kParts)) {
      own.push_back(fit.comparisons()[k].own);
      peers.push_back(fit.comparisons()[k].peers);
    }
    const double gain = robust_sd(own) / robust_sd(peers);
    if (!(gain > 0 && std::isfinite(gain))) continue;
    const Line line{median(own) - gain * median(peers), gain};
    if (const double odds = total_odds(line); odds < least) {
      least = odds;
      best = line;
    }
  }
  return best;
}

// Whether what is left beside the stretches follows its peers beyond doubt, and not by a lucky choice of line.
bool rest_is_sound(const Fit& fit, Indices all, const std::vector<Suspect>& stretches) {
  std::vector<std::uint32_t> rest(all.begin(), all.end());
  for (const Suspect& stretch : std::views::reverse(stretches))
    rest.erase(rest.begin() + stretch.first, rest.begin() + stretch.last);
  if (hours_among(fit.network(), rest) < 2 * kLeastHours) return false;
  const Following there = following(fit, rest);
  return there.can_tell() && there.correlation > 0.9 * there.expected;
}

void add_sensor_suspects(const Fit& fit, std::uint32_t index, std::vector<Suspect>& suspects) {
  const Indices all = fit.network().instruments[index].observations;
  const std::size_t hours = hours_among(fit.network(), all);
  if (hours < kLeastHours) return;
  const Following whole = following(fit, all);
  const bool lost = whole.can_tell() && !whole.follows();
  if (!lost && bad_stretches(fit, index, {}).empty()) return;

  const std::vector<Suspect> stretches = bad_stretches(fit, index, soundest_line(fit, all));
  if (lost && !rest_is_sound(fit, all, stretches)) {
    // Fisher's z of a correlation has a variance of 1 / (n - 3).
    const double shortfall =
        std::atanh(std::min(whole.expected, 0.95)) - std::atanh(std::max(whole.correlation, -0.99));
    if (shortfall * std::sqrt(hours - 3) > 3) {
      suspects.push_back({index, 0, all.size(), shortfall * static_cast<double>(2 * hours), reason_for(fit, all)});
    }
    return;
  }
  for (Suspect suspect : stretches) {
    const Indices stretch = suspect.observations(fit.network());
    const Following there = following(fit, stretch);
    // One that follows on another line has jumped. Where the air was too even to tell, a jump would not have ended.
    if (there.can_tell() ? there.follows()
                         : (there.correlation > 0.5 || suspect.first == 0 || suspect.last == all.size()))
      continue;
    suspect.reason = reason_for(fit, stretch);
    suspects.push_back(suspect);
  }
}

// At least three instruments, and most of those that it met, must each disagree with it grossly.
bool is_outvoted(const Fit& fit, Indices stretch, Line correction) {
  const Network& network = fit.network();
  const double zero = fit.model().start.frame.to_true(0);
  std::map<std::uint32_t, Moments> by_peer;
  for (const std::uint32_t k : stretch) {
    const std::uint32_t cell = network.observations[k].cell;
    for (std::uint32_t other = network.cell_start[cell]; other < network.cell_start[cell + 1]; ++other) {
      const double theirs = fit.comparisons()[other].own;
      if (other != k)
        by_peer[network.observations[other].instrument].add(
            std::abs(theirs - correction.to_true(fit.comparisons()[k].own)), std::abs(theirs - zero));
    }
  }
  const auto against = std::ranges::count_if(by_peer, [&](const auto& peer) {
    return peer.second.mean_x() > std::min(0.25 * peer.second.mean_y(), fit.spread());
  });
  return against >= 3 && 3 * against >= 2 * std::ssize(by_peer);
}

bool convict(const Network& network, const std::vector<Suspect>& suspects, std::span<Findings> findings) {
  for (const Suspect& suspect : suspects) {
    const Instrument& instrument = network.instruments[suspect.instrument];
    Fault fault{{time_before(network, instrument, suspect.first), time_before(network, instrument, suspect.last)},
                suspect.reason};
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

}  // namespace

bool find_stuck_sensors(const Fit& fit, std::span<Findings> findings) {
  constexpr std::size_t kLeastVisits = 8;
  const Network& network = fit.network();
  std::vector<Suspect> suspects;
  for (std::uint32_t index = 0; index < network.instruments.size(); ++index) {
    const Indices all = network.instruments[index].observations;
    for_each_run(
        all, [&](std::uint32_t k) { return network.observations[k].visit().calm_mean; },
        [&](Indices run) {
          if (run.size() < kLeastVisits || hours_among(network, run) < kLeastHours) return;
          std::vector<double> peers;
          for (const std::uint32_t k : run) peers.push_back(fit.comparisons()[k].peers);
          if (!(robust_sd(peers) > 0.3 * std::max(fit.spread(), 1.0))) return;
          const auto first = static_cast<std::size_t>(run.data() - all.data());
          suspects.push_back({index, first, first + run.size(), 0, kStuck});
        });
  }
  return convict(network, suspects, findings);
}

bool find_faulty_references(const Fit& fit, std::span<Findings> findings) {
  const Network& network = fit.network();
  const Links links = network.links([](const Observation&) { return true; });
  std::vector<int> references(network.instruments.size());
  for (std::size_t index = 0; index < references.size(); ++index)
    references[links.group[index]] += links.hops[index] == 0 ? 1 : 0;
  std::vector<Suspect> suspects;
  for (std::uint32_t index = 0; index < network.instruments.size(); ++index) {
    if (!network.instruments[index].is_reference) continue;
    // The sensors follow a lone reference wherever it goes, so all that can be told of it is which line it mostly keeps
    // to.
    const Line correction =
        references[links.group[index]] == 1 ? soundest_line(fit, network.instruments[index].observations) : Line{};
    for (Suspect suspect : bad_stretches(fit, index, correction)) {
      suspect.reason = kSetAside;
      if (is_outvoted(fit, suspect.observations(network), correction)) suspects.push_back(suspect);
    }
  }
  // One wrong reference drags the sensors with it, and so makes the others look wrong: only the worst goes at once.
  if (suspects.empty()) return false;
  const std::uint32_t worst = std::ranges::max(suspects, {}, &Suspect::strength).instrument;
  std::erase_if(suspects, [&](const Suspect& suspect) { return suspect.instrument != worst; });
  return convict(network, suspects, findings);
}

bool find_faulty_sensors(const Fit& fit, std::span<Findings> findings) {
  const Network& network = fit.network();
  std::vector<Suspect> suspects;
  for (std::uint32_t index = 0; index < network.instruments.size(); ++index) {
    if (!network.instruments[index].is_reference) add_sensor_suspects(fit, index, suspects);
  }
  return convict(network, without_the_framed(network, std::move(suspects)), findings);
}

}  // namespace crowdcal
