#include "core/calibration/crowd/faults.hpp"

#include <algorithm>
#include <ranges>

#include "core/calibration/crowd/stretches.hpp"
#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

using Record = std::span<const Testimony>;

constexpr const char* kStuck = "Stuck: its value stayed the same while the air around it changed. Clean or restart it.";
constexpr const char* kIndoors =
    "Probably indoors or covered: its values vary smoothly, but not with the air around it.";
constexpr const char* kErratic =
    "Erratic: its values leap about, unrelated to the air around it. Check its wiring and inlet.";

// A faulty sensor's own variance grows until it excuses anything, so it counts only up to a few times the usual one.
std::vector<Testimony> record_of(const Fit& fit, std::span<const std::uint32_t> observations) {
  std::vector<Testimony> record;
  record.reserve(observations.size());
  for (const std::uint32_t k : observations) {
    const Comparison& comparison = fit.comparisons()[k];
    record.push_back(
        {.hour = fit.network().time_ms(k) / kHourMs,
         .in_district = fit.network().observations[k].kind == MeetingKind::kDistrict,
         .own = comparison.own,
         .peers = comparison.peers,
         .variance = std::min(comparison.own_variance, 4 * comparison.usual_variance) + comparison.peers_variance,
         .usual_variance = comparison.usual_variance + comparison.peers_variance});
  }
  return record;
}

// How well a stretch follows its peers, by rank, so that neither spikes nor a wrong line matter.
struct Following {
  explicit Following(Record record) {
    const std::vector<double> peers = column(record, &Testimony::peers);
    const double signal = square(robust_sd(peers));
    correlation = rank_correlation(column(record, &Testimony::own), peers);
    expected =
        signal > 0 ? std::sqrt(std::max(0.0, 1 - median(column(record, &Testimony::usual_variance)) / signal)) : 0;
  }

  bool can_tell() const { return expected > 0.75; }
  bool follows() const { return correlation > 0.6 * expected; }

  double correlation;
  double expected;  // Of a sound instrument there; near 0 where the air did not vary.
};

const char* reason_for(Record record) {
  Moments steps;
  for (std::size_t index = 1; index < record.size(); ++index) steps.add(record[index - 1].own, record[index].own);
  return steps.slope() < 0.4 ? kErratic : kIndoors;
}

// Whether what is left beside the stretches follows its peers beyond doubt, and not by a lucky choice of line.
bool rest_is_sound(Record record, const std::vector<Suspect>& stretches) {
  std::vector<Testimony> rest(record.begin(), record.end());
  for (const Suspect& stretch : std::views::reverse(stretches))
    rest.erase(rest.begin() + stretch.first, rest.begin() + stretch.last);
  if (hours_in(rest) < 2 * kLeastHours || stretches.size() > 2) return false;
  const Following there(rest);
  return there.can_tell() && there.correlation > 0.9 * there.expected;
}

std::vector<Suspect> suspects_in(Record record, double spread) {
  const std::size_t hours = hours_in(record);
  if (hours < kLeastHours) return {};
  const Following whole(record);
  const bool lost = whole.can_tell() && !whole.follows();
  if (!lost && whole.correlation > 0.9 * whole.expected && bad_stretches(record, spread).empty()) return {};
  std::vector<Suspect> stretches = bad_stretches(record, spread, soundest_line(record, spread));
  if (lost && !rest_is_sound(record, stretches)) {
    // Fisher's z of a correlation has a variance of 1 / (n - 3).
    const double shortfall =
        std::atanh(std::min(whole.expected, 0.95)) - std::atanh(std::max(whole.correlation, -0.99));
    if (shortfall * std::sqrt(hours - 3) < 3) return {};
    return {
        {.last = record.size(), .strength = shortfall * static_cast<double>(2 * hours), .reason = reason_for(record)}};
  }
  // One that follows on another line has jumped. Where the air was too even to tell, a jump would not have ended.
  std::erase_if(stretches, [&](const Suspect& stretch) {
    const Following there(stretch.part_of(record));
    return there.can_tell() ? there.follows()
                            : (there.correlation > 0.5 || stretch.first == 0 || stretch.last == record.size());
  });
  for (Suspect& stretch : stretches) stretch.reason = reason_for(stretch.part_of(record));
  return stretches;
}

}  // namespace

bool find_stuck_sensors(const Fit& fit, std::span<Findings> findings) {
  constexpr std::size_t kLeastVisits = 8;
  const Network& network = fit.network();
  std::vector<Suspect> suspects;
  for (std::uint32_t index = 0; index < network.instruments.size(); ++index) {
    const std::vector<std::uint32_t>& all = network.instruments[index].observations;
    for_each_run(
        all, [&](std::uint32_t k) { return network.observations[k].visit().calm_mean; },
        [&](std::span<const std::uint32_t> run) {
          if (run.size() < kLeastVisits) return;
          const std::vector<Testimony> record = record_of(fit, run);
          if (hours_in(record) < kLeastHours ||
              robust_sd(column(record, &Testimony::peers)) < 0.3 * std::max(fit.spread(), 1.0))
            return;
          const auto first = static_cast<std::size_t>(run.data() - all.data());
          suspects.push_back({index, first, first + run.size(), 0, kStuck});
        });
  }
  return convict(network, suspects, findings);
}

bool find_faulty_sensors(const Fit& fit, std::span<Findings> findings) {
  const Network& network = fit.network();
  std::vector<Suspect> suspects;
  for (std::uint32_t index = 0; index < network.instruments.size(); ++index) {
    if (network.instruments[index].is_reference) continue;
    for (Suspect suspect : suspects_in(record_of(fit, network.instruments[index].observations), fit.spread())) {
      suspect.instrument = index;

      suspects.push_back(suspect);
    }
  }
  return convict(network, without_the_framed(network, std::move(suspects)), findings);
}

}  // namespace crowdcal
