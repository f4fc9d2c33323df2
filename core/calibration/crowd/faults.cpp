#include "core/calibration/crowd/faults.hpp"

#include <algorithm>
#include <optional>
#include <ranges>

#include "core/calibration/crowd/stretches.hpp"
#include "core/support/even_choice.hpp"
#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

using Record = std::span<const Testimony>;

constexpr const char* kIndoors =
    "Probably indoors or covered: its values vary smoothly, but not with the air around it.";
constexpr const char* kErratic =
    "Erratic: its values leap about, unrelated to the air around it. Check its wiring and inlet.";

// A faulty sensor's own variance grows until it excuses anything, so it counts only up to a few times the usual one.
std::vector<Testimony> record_of(const Fit& fit, std::span<const std::uint32_t> observations) {
  std::vector<Testimony> record;
  record.reserve(observations.size());
  for (const std::uint32_t& k : observations) {
    fit.prefetch_after(k, observations);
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
  bool is_close() const { return correlation > 0.9 * expected; }

  double correlation;
  double expected;  // Of a sound instrument there; near 0 where the air did not vary.
};

// Ranking is costly, and for most instruments an even choice of their record leaves no doubt.
Following following_of(Record record) {
  constexpr std::size_t kChosen = 100;
  if (record.size() > 2 * kChosen) {
    const std::vector<Testimony> chosen = even_choice(record, kChosen);
    if (const Following rough(chosen); rough.is_close() && rough.correlation > 0.8) return rough;
  }
  return Following(record);
}

const char* reason_for(Record record) { return leaps_about(record, &Testimony::own) ? kErratic : kIndoors; }

// Whether what is left beside the stretches follows its peers, and not by a lucky choice of line. It must do so beyond
// doubt if it is the latest part, since that would be served to the sensor.
bool rest_is_sound(Record record, const std::vector<Suspect>& stretches) {
  if (stretches.empty() || stretches.size() > 2) return false;
  std::vector<Testimony> rest(record.begin(), record.end());
  for (const Suspect& stretch : std::views::reverse(stretches))
    rest.erase(rest.begin() + stretch.first, rest.begin() + stretch.last);
  const bool is_past = stretches.back().last == record.size();
  if (hours_in(rest) < (is_past ? 1 : 2) * kLeastHours) return false;
  const Following there(rest);
  return is_past ? there.follows() : there.can_tell() && there.is_close();
}

// The length of the longest first part that follows its peers beyond doubt, to a twentieth of the record; or 0.
std::size_t sound_beginning(Record record) {
  for (std::size_t twentieths = 19; twentieths > 0; --twentieths) {
    const Record part = record.first(record.size() * twentieths / 20);
    if (hours_in(part) < 2 * kLeastHours) break;
    if (const Following there(part); there.can_tell() && there.correlation > 0.88 * there.expected) return part.size();
  }
  return 0;
}

// A sensor's whole life is condemned only if the others agree with each other: otherwise the field may be all noise.
std::vector<Suspect> suspects_in(Record record, const Following& whole, bool others_agree, double spread) {
  const std::size_t hours = hours_in(record);
  const bool lost = whole.can_tell() && !whole.follows();

  std::vector<Suspect> stretches = bad_stretches(record, spread, soundest_line(record, spread));
  if (lost && !rest_is_sound(record, stretches)) {
    // Fisher's z of a correlation has a variance of 1 / (n - 3).
    const double shortfall =
        std::atanh(std::min(whole.expected, 0.95)) - std::atanh(std::max(whole.correlation, -0.99));
    if (!others_agree || shortfall * std::sqrt(hours - 3) < (whole.correlation < 0.4 ? 3 : 4.5)) return {};
    const std::size_t first = sound_beginning(record);
    const Record rest = record.subspan(first);
    if (const Following there(rest); hours_in(rest) < kLeastHours || (first > 0 && there.can_tell() && there.follows()))
      return {};
    return {{.first = first,
             .last = record.size(),
             .strength = shortfall * static_cast<double>(hours),
             .reason = reason_for(rest)}};
  }
  std::erase_if(stretches, [&](const Suspect& stretch) {
    const Record part = stretch.part_of(record);
    if (leaps_about(part, &Testimony::peers) && !leaps_about(part, &Testimony::own)) return true;  // It is the peer.
    // One that follows on another line has jumped. Where the air was too even to tell, a jump would not have ended.
    const Following there(part);
    return there.can_tell() ? there.follows()
                            : (there.correlation > 0.5 || stretch.first == 0 || stretch.last == record.size());
  });
  for (Suspect& stretch : stretches) stretch.reason = reason_for(stretch.part_of(record));
  return stretches;
}

// One sensor that is in most cells, and sends noise, makes all the others seem to disagree.
bool others_agree_without(const Fit& fit, std::uint32_t index) {
  constexpr std::size_t kLeastPairs = 50;
  const std::vector<Observation>& observations = fit.network().observations;
  std::vector<double> firsts;
  std::vector<double> seconds;
  for (std::size_t k = 1; k < observations.size(); k += 1 + observations.size() / 100'000) {
    if (observations[k - 1].cell != observations[k].cell || observations[k - 1].instrument == index ||
        observations[k].instrument == index)
      continue;
    firsts.push_back(fit.model().problem.values[k - 1]);
    seconds.push_back(fit.model().problem.values[k]);
  }
  return firsts.size() >= kLeastPairs && rank_correlation(firsts, seconds) > 0.6;
}

}  // namespace

bool find_faulty_sensors(const Fit& fit, std::span<Findings> findings) {
  const unsigned threads = fit.threads();
  const Network& network = fit.network();
  const std::vector<Instrument>& instruments = network.instruments;
  if (instruments.empty()) return false;
  std::vector<std::optional<Following>> following(instruments.size());
  std::vector<char> is_doubtful(instruments.size());
  parallel_for(instruments.size(), threads, [&](std::size_t index) {
    if (instruments[index].observations.size() < kLeastHours) return;
    const std::vector<Testimony> record = record_of(fit, instruments[index].observations);
    following[index] = following_of(record);
    is_doubtful[index] =
        static_cast<char>(!instruments[index].is_reference && hours_in(record) >= kLeastHours &&
                          !(following[index]->is_close() && bad_stretches(record, fit.spread()).empty()));
  });
  std::vector<double> correlations;
  for (const std::optional<Following>& whole : following) {
    if (whole) correlations.push_back(whole->correlation);
  }
  const bool all_agree = quantile(correlations, 0.6) > 0.6;
  const Instrument& busiest = *std::ranges::max_element(
      instruments, {}, [](const Instrument& one) { return one.is_reference ? 0 : one.observations.size(); });

  std::vector<std::vector<Suspect>> found(instruments.size());
  parallel_for(instruments.size(), threads, [&](std::size_t index) {
    if (is_doubtful[index] == 0) return;
    const bool others_agree = all_agree || (&instruments[index] == &busiest && others_agree_without(fit, index));
    found[index] =
        suspects_in(record_of(fit, instruments[index].observations), *following[index], others_agree, fit.spread());
    for (Suspect& suspect : found[index]) suspect.instrument = index;
  });
  std::vector<Suspect> suspects;
  for (const std::vector<Suspect>& own : found) suspects.append_range(own);
  return convict(network, without_the_framed(network, std::move(suspects)), findings);
}

}  // namespace crowdcal::crowd
