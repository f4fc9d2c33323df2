#include "core/calibration/crowd/reference_faults.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "core/calibration/crowd/dissent.hpp"
#include "core/calibration/crowd/stretches.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

constexpr const char* kSetAside = "Set aside: this reference disagreed with everything around it.";

// A disagreement must pass both of these to be gross.
struct Margin {
  double of_spread;
  double of_level;
};
constexpr Margin kAmongOthers = {0.4, 0.35};
// With no other reference to side with the sensors, it takes more, or longer than weather lasts.
constexpr Margin kAlone = {0.75, 0.6};
constexpr std::int64_t kLongerThanFogMs = 2 * kDayMs;

constexpr std::size_t kVotes = 200;

using Observations = std::span<const std::uint32_t>;

bool cover_most_of(const std::vector<Suspect>& stretches, std::size_t observations) {
  std::size_t covered = 0;
  for (const Suspect& stretch : stretches) covered += stretch.last - stretch.first;
  return 3 * covered > 2 * observations;
}

// A wrong gain hides in clean air. This takes in the neighbours that keep to the stretch's line more than to the sound
// one.
void widen(std::span<const Testimony> record, Line sound, Suspect& stretch) {
  Moments wrong;
  for (const Testimony& testimony : stretch.part_of(record)) wrong.add(testimony.peers, testimony.own);
  const auto reach = [&](auto&& neighbours) {
    std::size_t best = 0;
    std::size_t count = 0;
    double sum = 0;
    double most = 0;
    for (const Testimony& next : neighbours) {
      const double if_sound = std::abs(next.own - sound.offset - sound.gain * next.peers);
      sum += std::abs(next.own - wrong.intercept() - wrong.slope() * next.peers) < if_sound ? 1 : -2;
      ++count;
      if (sum < most - 20) break;
      if (sum <= most || sum < 5) continue;
      most = sum;
      best = count;
    }
    return best;
  };
  stretch.first -= reach(std::views::reverse(record.first(stretch.first)));
  stretch.last += reach(record.subspan(stretch.last));
}

// Weighs the references of one group against the sensors around them. A wrong reference drags the fit's scale with it,
// so the sensors' levels are first put on the scale under which most of the references' readings look sound.
class Inquiry {
 public:
  Inquiry(const Fit& fit, std::span<const std::uint32_t> references)
      : fit_(fit), network_(fit.network()), is_alone_(references.size() == 1) {
    std::vector<Testimony> all;
    for (const std::uint32_t reference : references) {
      // Each has one vote, however busy its street. Its early readings count for more: instruments start out right.
      const std::vector<Witnessed> observations = evenly_witnessed(fit, reference);
      const std::size_t votes = std::min(kVotes, 4 * observations.size());
      for (std::size_t vote = 0; vote < votes; ++vote) {
        const auto [k, peers] = observations[vote * observations.size() / votes];
        all.push_back(testimony(k, peers));
        all.back().say = 1.4 - 0.8 * static_cast<double>(vote) / static_cast<double>(votes);
      }
    }
    scale_ = soundest_line(all, spread(), std::min<std::size_t>(8 * references.size(), 32));
  }

  std::vector<Suspect> suspects(std::uint32_t reference) const {
    const Observations observations = network_.instruments[reference].observations;
    std::vector<Testimony> record;
    for (const std::uint32_t k : observations) {
      record.push_back(testimony(k, fit_.comparisons()[k].peers));
      record.back().alibi = nearest_other_reference(k);
    }
    Line site;
    std::vector<Suspect> stretches = bad_stretches(record, spread());

    // A station by a busy road is off its district all the time, and is right.
    if (cover_most_of(stretches, record.size()) && std::ranges::any_of(record, &Testimony::in_district)) {
      site = soundest_line(record, spread());
      stretches = bad_stretches(record, spread(), site);
    }
    std::erase_if(stretches, [&](const Suspect& stretch) {
      const std::span<const Testimony> part = stretch.part_of(std::as_const(record));
      const bool erratic =
          part.size() >= 24 && leaps_about(part, &Testimony::own) && !leaps_about(part, &Testimony::peers);
      return !erratic && !is_outvoted(stretch.part_of(observations), site);
    });
    for (Suspect& stretch : stretches) widen(record, site, stretch);
    return stretches;
  }

 private:
  bool is_reference(std::uint32_t k) const {
    return network_.instruments[network_.observations[k].instrument].is_reference;
  }
  double spread() const { return scale_.gain * fit_.spread(); }
  double scaled(double level) const { return scale_.offset + scale_.gain * level; }
  // A reference is taken at its word, without what the fit puts down to its site.
  double level(std::uint32_t k) const {
    return is_reference(k) ? fit_.model().problem.values[k] : scaled(fit_.comparisons()[k].own);
  }
  double height(double level) const { return std::abs(level - fit_.model().start.frame.to_true(0)); }

  Testimony testimony(std::uint32_t k, double peers_level) const {
    const Comparison& comparison = fit_.comparisons()[k];
    const double peers = scaled(peers_level);
    const double noise = comparison.usual_variance + comparison.peers_variance;  // A wrong reference inflates it.
    const double shared_error = std::hypot(std::min(0.2 * height(peers), 0.4 * spread()), 0.2 * spread());
    return {.hour = network_.time_ms(k) / kHourMs,
            .in_district = network_.observations[k].kind == MeetingKind::kDistrict,
            .own = level(k),
            .peers = peers,
            .variance = std::min(square(scale_.gain) * noise, square(0.4 * spread())) + square(shared_error)};
  }

  double nearest_other_reference(std::uint32_t k) const {
    double nearest = kMissing;
    network_.for_each_peer(k, [&](std::uint32_t other) {
      if (is_reference(other) && !(std::abs(level(other) - level(k)) >= std::abs(nearest - level(k))))
        nearest = level(other);
    });
    return nearest;
  }

  // At least three instruments, and most of those that it met, must each disagree with it grossly.
  bool is_outvoted(Observations stretch, Line site) const {
    std::map<std::uint32_t, Moments> by_peer;
    for (const std::uint32_t k : stretch) {
      const double own = site.to_true(level(k));
      network_.for_each_peer(k, [&](std::uint32_t other) {
        by_peer[network_.observations[other].instrument].add(std::abs(level(other) - own),
                                                             std::max(height(level(other)), height(own)));
      });
    }
    const bool is_brief = network_.time_ms(stretch.back()) - network_.time_ms(stretch.front()) < kLongerThanFogMs;
    const Margin margin = is_alone_ && is_brief ? kAlone : kAmongOthers;
    const auto against = std::ranges::count_if(by_peer, [&](const auto& peer) {
      const double for_level = std::min(margin.of_level * peer.second.mean_y(), 2 * spread());
      return peer.second.mean_x() > std::max(margin.of_spread * spread(), for_level);
    });
    return against >= 3 && 3 * against >= 2 * std::ssize(by_peer);
  }

  const Fit& fit_;
  const Network& network_;
  bool is_alone_;
  Line scale_;
};

}  // namespace

std::vector<double> discord_among_references(const Fit& fit) {
  constexpr std::size_t kLeastMeetings = 8;
  const Network& network = fit.network();
  const double zero = fit.model().start.frame.to_true(0);
  std::vector<Moments> groups(network.instruments.size());  // Of each reference's relative miss, and its variance.
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (!network.instruments[index].is_reference) continue;
    std::vector<double> misses;
    double evidence = 0;
    for (const auto [k, peers] : evenly_witnessed(fit, index)) {
      if (!is_direct(network.observations[k].kind)) continue;
      const Comparison& comparison = fit.comparisons()[k];
      const double height = (std::abs(comparison.own - zero) + std::abs(peers - zero)) / 2;
      misses.push_back((comparison.own - peers) / std::max({height, fit.spread(), 1e-6}));
      evidence += fit.independence()[network.observations[k].cell];
    }
    if (misses.size() >= kLeastMeetings)
      groups[network.direct_links.group[index]].add(median(misses), 2 * square(robust_sd(misses)) / evidence);
  }
  std::vector<double> discord;
  discord.reserve(groups.size());
  for (const std::uint32_t group : network.direct_links.group) {
    const Moments& misses = groups[group];
    discord.push_back(
        misses.weight() < 2 ? 0 : std::sqrt(std::max(0.0, misses.xx() / (misses.weight() - 1) - misses.mean_y())));
  }
  return discord;
}

bool find_faulty_references(const Fit& fit, std::span<Findings> findings) {
  const Network& network = fit.network();
  const Links& links = network.all_links;
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_group;
  for (std::uint32_t index = 0; index < network.instruments.size(); ++index) {
    if (network.instruments[index].is_reference && links.rendezvous[index] > 0)
      by_group[links.group[index]].push_back(index);
  }
  // One wrong reference drags the sensors with it, and makes the others look wrong. So those of a group whose case is
  // much weaker than the worst one's wait for the next fit.
  std::vector<Suspect> convicted;
  for (const auto& [group, references] : by_group) {
    const Inquiry inquiry(fit, references);
    std::vector<Suspect> suspects;
    std::vector<std::uint32_t> always_off;
    for (const std::uint32_t reference : references) {
      const std::vector<Suspect> stretches = inquiry.suspects(reference);
      if (cover_most_of(stretches, network.instruments[reference].observations.size())) always_off.push_back(reference);
      for (const Suspect& stretch : stretches)
        suspects.push_back({reference, stretch.first, stretch.last, stretch.strength, kSetAside});
    }
    // Sensors take the scale of whichever they meet, so only a majority of references can overrule one for good.
    if (2 * always_off.size() >= references.size()) {
      std::erase_if(suspects,
                    [&](const Suspect& suspect) { return std::ranges::count(always_off, suspect.instrument) > 0; });
    }
    if (suspects.empty()) continue;
    const Suspect worst = std::ranges::max(suspects, {}, &Suspect::strength);
    std::ranges::copy_if(suspects, std::back_inserter(convicted), [&](const Suspect& suspect) {
      return suspect.instrument == worst.instrument || (references.size() > 4 && 2 * suspect.strength > worst.strength);
    });
  }
  return convict(network, convicted, findings);
}

}  // namespace crowdcal::crowd
