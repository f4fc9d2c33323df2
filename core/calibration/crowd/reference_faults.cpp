#include "core/calibration/crowd/reference_faults.hpp"

#include <algorithm>
#include <map>

#include "core/calibration/crowd/stretches.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

constexpr const char* kSetAside = "Set aside: this reference disagreed with everything around it.";

// A disagreement must pass both of these to be gross.
struct Margin {
  double of_spread;
  double of_level;
};
constexpr Margin kAmongOthers = {0.4, 0.35};
constexpr Margin kAlone = {0.75, 0.6};  // With no other reference to side with the sensors.

using Observations = std::span<const std::uint32_t>;

// Weighs the references of one group against the sensors around them. A wrong reference drags the fit's scale with it,
// so the sensors' levels are first put on the scale under which most of the references' readings look sound.
class Inquiry {
 public:
  Inquiry(const Fit& fit, std::span<const std::uint32_t> references)
      : fit_(fit), network_(fit.network()), margin_(references.size() == 1 ? kAlone : kAmongOthers) {
    std::vector<Testimony> all;
    for (const std::uint32_t reference : references) {
      for (const std::uint32_t k : network_.instruments[reference].observations) all.push_back(testimony(k));
    }
    scale_ = soundest_line(all, spread(), std::min<std::size_t>(8 * references.size(), 32));
  }

  std::vector<Suspect> suspects(std::uint32_t reference) const {
    const Observations observations = network_.instruments[reference].observations;
    std::vector<Testimony> record;
    for (const std::uint32_t k : observations) {
      record.push_back(testimony(k));
      record.back().alibi = nearest_other_reference(k);
    }
    Line site;
    std::vector<Suspect> stretches = bad_stretches(record, spread());
    std::size_t off = 0;
    for (const Suspect& stretch : stretches) off += stretch.last - stretch.first;
    // A station by a busy road is off its district all the time, and is right.
    if (3 * off > 2 * record.size() && std::ranges::any_of(record, &Testimony::in_district)) {
      site = soundest_line(record, spread());
      stretches = bad_stretches(record, spread(), site);
    }
    std::erase_if(stretches, [&](const Suspect& stretch) { return !is_outvoted(stretch.part_of(observations), site); });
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

  template <class Visitor>
  void for_each_peer(std::uint32_t k, Visitor visit) const {
    const std::uint32_t cell = network_.observations[k].cell;
    for (std::uint32_t other = network_.cell_start[cell]; other < network_.cell_start[cell + 1]; ++other) {
      if (other != k) visit(other);
    }
  }

  Testimony testimony(std::uint32_t k) const {
    const Comparison& comparison = fit_.comparisons()[k];
    const double peers = scaled(comparison.peers);
    const double shared_error = std::hypot(std::min(0.2 * height(peers), 0.4 * spread()), 0.2 * spread());
    return {.hour = network_.time_ms(k) / kHourMs,
            .in_district = network_.observations[k].kind == MeetingKind::kDistrict,
            .own = level(k),
            .peers = peers,
            .variance =
                square(scale_.gain) * (comparison.usual_variance + comparison.peers_variance) + square(shared_error)};
  }

  double nearest_other_reference(std::uint32_t k) const {
    double nearest = kMissing;
    for_each_peer(k, [&](std::uint32_t other) {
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
      for_each_peer(k, [&](std::uint32_t other) {
        by_peer[network_.observations[other].instrument].add(std::abs(level(other) - own),
                                                             std::max(height(level(other)), height(own)));
      });
    }
    const auto against = std::ranges::count_if(by_peer, [&](const auto& peer) {
      const double for_level = std::min(margin_.of_level * peer.second.mean_y(), 2 * spread());
      return peer.second.mean_x() > std::max(margin_.of_spread * spread(), for_level);
    });
    return against >= 3 && 3 * against >= 2 * std::ssize(by_peer);
  }

  const Fit& fit_;
  const Network& network_;
  Margin margin_;
  Line scale_;
};

}  // namespace

bool find_faulty_references(const Fit& fit, std::span<Findings> findings) {
  const Network& network = fit.network();
  const Links& links = network.all_links;
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_group;
  for (std::uint32_t index = 0; index < network.instruments.size(); ++index) {
    if (network.instruments[index].is_reference) by_group[links.group[index]].push_back(index);
  }
  // One wrong reference drags the sensors with it, and makes the others look wrong. So those of a group whose case is
  // much weaker than the worst one's wait for the next fit.
  std::vector<Suspect> convicted;
  for (const auto& [group, references] : by_group) {
    const Inquiry inquiry(fit, references);
    std::vector<Suspect> suspects;
    for (const std::uint32_t reference : references) {
      for (const Suspect& stretch : inquiry.suspects(reference)) {
        suspects.push_back({reference, stretch.first, stretch.last, stretch.strength, kSetAside});
      }
    }
    if (suspects.empty()) continue;
    const Suspect worst = std::ranges::max(suspects, {}, &Suspect::strength);
    std::ranges::copy_if(suspects, std::back_inserter(convicted), [&](const Suspect& suspect) {
      return suspect.instrument == worst.instrument || (references.size() > 4 && 2 * suspect.strength > worst.strength);
    });
  }
  return convict(network, convicted, findings);
}

}  // namespace crowdcal
