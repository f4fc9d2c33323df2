// How the noise is learned from the comparisons.
#include <algorithm>
#include <utility>

#include "core/calibration/crowd/noise.hpp"
#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

constexpr double kRounding = 1e-15;  // The least variance: small enough that exact data gives an exact answer.

template <std::size_t kSize>
void add(std::array<double, kSize>& sum, const std::array<double, kSize>& part) {
  for (std::size_t index = 0; index < kSize; ++index) sum[index] += part[index];
}

}  // namespace

void Noise::Lesson::operator+=(const Lesson& other) {
  for (std::size_t index = 0; index < instruments.size(); ++index) {
    Instrument& sum = instruments[index];
    const Instrument& part = other.instruments[index];
    sum.scatter += part.scatter;
    sum.freedom += part.freedom;
    sum.inverse_counts += part.inverse_counts;
    sum.repeats_lever += part.repeats_lever;
    add(sum.pull, part.pull);
    add(sum.information, part.information);
    add(sum.evidence, part.evidence);
  }
  voices += other.voices;
  direct += other.direct;
  observed += other.observed;
  add(gap_pull, other.gap_pull);
  add(gap_information, other.gap_information);
  add(shape, other.shape);
}

// value(k) for a sample of the observations, drawn by their voices.
template <class Value>
std::vector<double> Noise::poll(Value value) const {
  std::vector<double> owed(voices_.size());
  std::vector<double> answers = sample_of(comparisons_.size(), [&](std::size_t k) {
    const std::uint32_t instrument = network_.observations[k].instrument;
    owed[instrument] += voices_[instrument];
    if (owed[instrument] <= 0) return kMissing;
    --owed[instrument];
    return value(k);
  });
  std::erase_if(answers, [](double answer) { return std::isnan(answer); });
  return answers;
}

Noise::Lesson Noise::study(std::size_t first, std::size_t last, const Evaluation& at, double overfit) const {
  Lesson lesson{std::vector<Lesson::Instrument>(known_.instruments.size())};
  for (std::size_t k = first; k < last; ++k) {
    const Observation& observation = network_.observations[k];
    network_.prefetch_after(k);
    const Comparison& comparison = comparisons_[k];
    Lesson::Instrument& own = lesson.instruments[observation.instrument];
    const double voice = voices_[observation.instrument];
    const double precision = 1 / comparison.variance();
    const double per_own_variance = 1 / comparison.own_variance;
    const double per_shape = 1 / comparison.shape;
    const double z_squared = square(comparison.residual()) * precision;
    // The squared residual over what was expected, less 1. The cap lets variances grow, but not by a few spikes.
    const double surprise = std::min(tail_weight(overfit * z_squared) * overfit * z_squared, 9.0) - 1;

    if (observation.kind == MeetingKind::kRendezvous && observation.count > 1) {
      const std::uint32_t calm = observation.visit().calm_count;
      const double gain = start_.instruments[observation.instrument].gain * at.gains[k];
      const double weight = calm < 2 ? 0 : std::min(comparison.trust, 1.0);
      own.scatter += weight * std::min(observation.visit().scatter * per_shape / square(gain), 100.0 * calm);
      own.freedom += weight * (calm - 1.0);
    }
    if (is_direct(observation.kind)) {
      lesson.direct += voice;
      lesson.observed += voice * comparison.trust * z_squared;
      own.inverse_counts += voice / observation.count;
      own.repeats_lever += voice * comparison.shape * per_own_variance / observation.count;
    }
    if (observation.kind != MeetingKind::kSamePlace) {
      const double share = comparison.own_variance * precision;
      own.pull[observation.scope()] += surprise * share * comparison.shape * precision;
      own.information[observation.scope()] += square(comparison.shape * precision);
      own.evidence[observation.scope()] += square(share);
    }
    if (observation.gap > 0) {
      const double lever = observation.gap * comparison.shape;
      lesson.gap_pull[std::to_underlying(observation.kind)] += lever * precision * surprise;
      lesson.gap_information[std::to_underlying(observation.kind)] += square(lever) * precision * per_own_variance;
    }
    const double height = std::max(at.levels[observation.cell] - zero_level_, 0.0) / known_.typical_level;
    const double lever = std::min((square(height) - 1) * per_shape, 4.0);
    lesson.voices += voice;
    add(lesson.shape, {voice * lever, voice * surprise, voice * lever * lever, voice * lever * surprise});
  }
  return lesson;
}

double Noise::learn(const Evaluation& at, double parameters) {
  constexpr double kUnknownNoise = 0.05;  // Assumed where the fit leaves no residual to learn from.
  const auto spare = static_cast<double>(comparisons_.size() - network_.cells());
  const double overfit = spare / std::max(spare - parameters, 0.25 * spare);
  const Lesson lesson =
      Ranges(comparisons_.size(), comparisons_.size() / (30 * known_.instruments.size()))
          .sum(threads_, [&](std::size_t first, std::size_t last) { return study(first, last, at, overfit); });
  learn_repeats(lesson);
  learn_lasting(0, lesson);
  learn_lasting(1, lesson);
  for (std::size_t kind = 0; kind < known_.gap_variances.size(); ++kind) {
    if (lesson.gap_information[kind] > 0)
      known_.gap_variances[kind] =
          std::max(known_.gap_variances[kind] + lesson.gap_pull[kind] / lesson.gap_information[kind], 0.0);
  }
  side_by_side(Ranges(comparisons_.size()).size() > 1 ? threads_ : 1,
               {[&] { learn_shape(at, lesson); }, [&] { learn_tails(); }});
  if (!std::exchange(known_.has_learned, true)) make_room_for_repeats(lesson);

  const double before = known_.typical_variance;
  known_.least_variance = spare - parameters < 0.5 ? square(kUnknownNoise) : kRounding;
  known_.typical_variance = median(poll([&](std::size_t k) {
    return variance_of(network_.observations[k], known_.instruments[network_.observations[k].instrument]);
  }));
  // Weights too far apart would freeze the loosest link where it is, since rounding hides its pull.
  double loosest = 0;
  for (std::size_t index = 0; index < known_.instruments.size(); ++index) {
    if (network_.direct_links.rendezvous[index] > 0) loosest = std::max(loosest, known_.instruments[index].lasting[0]);
  }
  known_.least_variance =
      std::max({known_.least_variance, known_.typical_variance / 100, 1e-5 * std::min(loosest, 1.0)});
  return std::abs(std::log(known_.typical_variance / before));
}

void Noise::learn_repeats(const Lesson& lesson) {
  std::vector<double> estimates;
  for (std::size_t index = 0; index < known_.instruments.size(); ++index) {
    const Lesson::Instrument& own = lesson.instruments[index];
    if (own.freedom > 0 && !network_.instruments[index].is_reference) estimates.push_back(own.scatter / own.freedom);
  }
  known_.typical.repeats = estimates.empty() ? 0 : median(estimates);
  double explained = 0;
  for (std::size_t index = 0; index < known_.instruments.size(); ++index) {
    const Lesson::Instrument& own = lesson.instruments[index];
    const double guess = network_.instruments[index].is_reference ? 0 : known_.typical.repeats;
    known_.instruments[index].repeats = (own.scatter + guess) / (own.freedom + 1);
    explained += known_.instruments[index].repeats * own.repeats_lever;
  }
  known_.repeats_share = explained > lesson.observed ? lesson.observed / explained : 1;
}

// Each instrument takes the surprise in proportion to its share of the variance, and is then drawn to the typical one.
void Noise::learn_lasting(std::size_t scope, const Lesson& lesson) {
  std::vector<double> estimates;
  for (std::size_t index = 0; index < known_.instruments.size(); ++index) {
    const Lesson::Instrument& own = lesson.instruments[index];
    if (!(own.evidence[scope] > 0 && own.information[scope] > 0)) continue;
    known_.instruments[index].lasting[scope] += own.pull[scope] / own.information[scope];
    estimates.push_back(known_.instruments[index].lasting[scope]);
  }
  if (estimates.empty()) return;
  const double typical = known_.typical.lasting[scope] = std::max(median(estimates), 0.0);
  for (std::size_t index = 0; index < known_.instruments.size(); ++index) {
    const double evidence = lesson.instruments[index].evidence[scope];
    double& lasting = known_.instruments[index].lasting[scope];
    lasting = (evidence * std::max(lasting, 0.0) + typical) / (evidence + 1);
  }
}

// The first lasting variances are of all the noise. Everybody gives up the same for the repeats, which keeps even
// what pairs cannot split.
void Noise::make_room_for_repeats(const Lesson& lesson) {
  double room = 0;
  for (std::size_t index = 0; index < known_.instruments.size() && lesson.direct > 0; ++index)
    room += known_.repeats_share * known_.instruments[index].repeats * lesson.instruments[index].inverse_counts /
            lesson.direct;
  for (Variances& variances : known_.instruments) variances.lasting[0] = std::max(variances.lasting[0] - room, 0.0);
  known_.typical.lasting[0] = std::max(known_.typical.lasting[0] - room, 0.0);
}

// A quantity that crosses zero, such as temperature, has no noise that grows with its level.
void Noise::learn_shape(const Evaluation& at, const Lesson& lesson) {
  std::vector<double> heights =
      sample_of(at.levels.size(), [&](std::size_t cell) { return at.levels[cell] - zero_level_; });
  if (!(quantile(heights, 0.05) > 0)) {
    known_.level_share = 0;
    return;
  }
  const auto [x, y, xx, xy] = lesson.shape;
  const double mean_x = x / lesson.voices;
  if (known_.rejects)
    known_.level_share = std::clamp(known_.level_share + (xy - mean_x * y) / (xx - mean_x * x + 50), 0.0, 0.9);
  known_.typical_level = quantile(heights, 0.5);
}

// For Student's t, the log of |z|'s 95th percentile over its median exceeds the normal's by about 1 / freedom.
void Noise::learn_tails() {
  constexpr double kNormalRatio = 2.906;
  if (!known_.rejects) return;
  std::vector<double> sizes = poll([&](std::size_t k) { return std::sqrt(comparisons_[k].z_squared()); });
  const double far = quantile(sizes, 0.95) + 1e-3;
  known_.freedom = 1 / std::clamp(std::log(far / (quantile(sizes, 0.5) + 1e-3) / kNormalRatio), 1.0 / 30, 1.0 / 3);
}

}  // namespace crowdcal::crowd
