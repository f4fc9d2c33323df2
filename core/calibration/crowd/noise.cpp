#include "core/calibration/crowd/noise.hpp"

#include <algorithm>
#include <utility>

#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

constexpr double kRounding = 1e-15;  // The least variance: small enough that exact data gives an exact answer.

constexpr double kLeastTrust = 1e-40;  // Above zero, so that a cell of outliers still has a level.

// A thinned copy, where a quantile needs no more.
template <class Value>
std::vector<double> sample_of(std::size_t count, Value value) {
  std::vector<double> sample;
  for (std::size_t index = 0; index < count; index += 1 + 2 * (count / 40'000)) sample.push_back(value(index));
  return sample;
}

}  // namespace

Noise::Noise(const Network& network, const Model& model, const Evaluation& at, unsigned threads)
    : network_(network),
      start_(model.start),
      threads_(threads),
      comparisons_(network.observations.size()),
      say_(comparisons_.size(), 1),
      zero_level_(model.start.frame.to_true(0)) {
  const std::vector<double> misses = sample_of(comparisons_.size(), [&](std::size_t k) {
    return square(model.problem.values[k] - at.levels[network.observations[k].cell]);
  });
  typical_variance_ = misses.empty() ? 1 : std::max(4 * median(misses), 1e-4);
  typical_.lasting.fill(typical_variance_);
  instruments_.assign(network.instruments.size(), typical_);
  gap_variances_.fill(typical_variance_);
}

double Noise::variance_of(const Observation& observation, const Variances& variances) const {
  const double variance = repeats_share_ * variances.repeats / observation.count +
                          variances.lasting[observation.scope()] +
                          observation.gap * gap_variances_[static_cast<std::size_t>(observation.kind)];
  return std::max(variance, least_variance_);
}

double Noise::lasting_variance(std::uint32_t observation) const {
  const Observation& one = network_.observations[observation];
  return comparisons_[observation].shape * instruments_[one.instrument].lasting[one.scope()];
}

double Noise::tail_weight(double z_squared) const { return (freedom_ + 1) / (freedom_ + z_squared); }

// The t weight, times the chance that the observation is no outlier, outliers being spread thinly and evenly.
double Noise::trust(double z_squared) const {
  const bool far_out = rejects_ && z_squared > 9;
  const double odds = far_out ? 1e-5 * (std::pow(1 + z_squared / freedom_, (freedom_ + 1) / 2) -
                                        std::pow(1 + 9 / freedom_, (freedom_ + 1) / 2))
                              : 0;
  return std::max(tail_weight(z_squared) / (1 + odds), kLeastTrust);
}

void Noise::set_variances(std::size_t cell, const Evaluation& at) {
  // A wild value in a pair would raise the cell's level, and with it the noise that excuses it.
  double lowest = kInfinity;
  for (std::uint32_t k = network_.cell_start[cell]; k < network_.cell_start[cell + 1]; ++k)
    lowest = std::min(lowest, comparisons_[k].own);
  const double ceiling = 3 * std::max((lowest - zero_level_) / typical_level_, 1.0);
  const double height = std::clamp((at.levels[cell] - zero_level_) / typical_level_, 0.0, ceiling);
  for (std::uint32_t k = network_.cell_start[cell]; k < network_.cell_start[cell + 1]; ++k) {
    const Observation& observation = network_.observations[k];
    Comparison& comparison = comparisons_[k];
    comparison.shape = 1 - level_share_ + level_share_ * square(height);
    comparison.own_variance = comparison.shape * variance_of(observation, instruments_[observation.instrument]);
    comparison.usual_variance = comparison.shape * variance_of(observation, typical_);
  }
}

void Noise::compare(const Evaluation& at, Problem& problem) {
  Ranges(network_.cells()).run(threads_, [&](std::size_t /*range*/, std::size_t first, std::size_t last) {
    std::vector<Sums> sums_after;
    for (std::size_t cell = first; cell < last; ++cell) {
      set_variances(cell, at);
      compare_cell(cell, at, problem, sums_after);
      // In a crowd, a second look lets the others overrule a spike before it makes them look wrong.
      const std::span<const double> says =
          std::span(say_).subspan(network_.cell_start[cell], network_.cell(cell).size());
      if (says.size() > 2 && std::ranges::min(says) < 0.5) compare_cell(cell, at, problem, sums_after);
      set_emphasis(cell);
    }
  });
}

// Sums before and after each member, because taking a member back out of the total loses the digits of the rest.
void Noise::compare_cell(std::size_t cell, const Evaluation& at, Problem& problem, std::vector<Sums>& sums_after) {
  const std::size_t first = network_.cell_start[cell];
  const std::size_t size = network_.cell(cell).size();
  const auto plus = [&](Sums sums, std::size_t k) {
    const double weight = say_[k] / comparisons_[k].own_variance;
    return Sums{sums.weight + weight, sums.level + weight * comparisons_[k].own, sums.variance + weight * say_[k]};
  };
  const auto level_of = [&](std::size_t k, double value) { return (value - at.offsets[k]) / at.gains[k]; };
  sums_after.assign(size + 1, {});
  for (std::size_t k = first + size; k-- > first;) {
    comparisons_[k].own = level_of(k, problem.values[k]);
    sums_after[k - first] = plus(sums_after[k - first + 1], k);
  }
  Sums before;
  for (std::size_t k = first; k < first + size; ++k) {
    Comparison& comparison = comparisons_[k];
    const Sums& after = sums_after[k - first + 1];
    comparison.peers = (before.level + after.level) / (before.weight + after.weight);
    comparison.peers_variance = (before.variance + after.variance) / square(before.weight + after.weight);

    const Observation& observation = network_.observations[k];
    if (observation.has_leaps) {
      const Visit& visit = observation.visit();

      problem.values[k] =
          std::ranges::min({start_.value(observation, visit.calm_mean), start_.value(observation, visit.mean)}, {},
                           [&](double value) { return std::abs(level_of(k, value) - comparison.peers); });
      comparison.own = level_of(k, problem.values[k]);
    }
    before = plus(before, k);
    comparison.trust = trust(comparison.z_squared());
    say_[k] = 1 / (1 + comparison.z_squared() / 9);
  }
}

// Where repeats explain the noise, the weights are the model's. What lasts is mostly the straight line's own error in
// real air, and a large one is no accident: discounting peaks and tails there fits the usual air alone, and leaves the
// line far off at the peaks. So the more of a cell's variance lasts, the nearer it comes to plain least squares.
void Noise::set_emphasis(std::size_t cell) {
  constexpr double kWild = 8;  // Standard deviations.
  double lasting = 0;
  double total = 0;
  for (std::uint32_t k = network_.cell_start[cell]; k < network_.cell_start[cell + 1]; ++k) {
    lasting += lasting_variance(k);
    total += comparisons_[k].own_variance;
  }
  const auto peers = static_cast<double>(network_.cell(cell).size() - 1);
  const double plain = rejects_ ? lasting / total : 0;
  for (std::uint32_t k = network_.cell_start[cell]; k < network_.cell_start[cell + 1]; ++k) {
    Comparison& comparison = comparisons_[k];
    const double unless_wild = 1 / (1 + square(square(comparison.z_squared() / square(kWild))));
    comparison.emphasis = std::max(comparison.trust + plain * (unless_wild - comparison.trust), kLeastTrust) /
                          (1 - plain + plain / comparison.shape);
    // Real sensors of one make share their errors, so the split that triples give is only half believed.
    if (peers <= 2)
      comparison.emphasis *= std::pow(comparison.own_variance / (peers * comparison.peers_variance), plain / 4);
  }
}

double Noise::learn(const Evaluation& at, double parameters) {
  constexpr double kUnknownNoise = 0.05;  // Assumed where the fit leaves no residual to learn from.
  const auto spare = static_cast<double>(comparisons_.size() - network_.cells());
  const double overfit = spare / std::max(spare - parameters, 0.25 * spare);
  // Each squared residual over what was expected, less 1. The cap lets variances grow, but not by a few spikes.
  std::vector<double> surprise(comparisons_.size());
  for (std::size_t k = 0; k < surprise.size(); ++k) {
    const double z_squared = overfit * comparisons_[k].z_squared();
    surprise[k] = std::min(tail_weight(z_squared) * z_squared, 9.0) - 1;
  }
  // Each lesson writes only its own numbers.
  const std::array<std::function<void()>, 6> lessons = {
      [&] { learn_repeats(at); },    [&] { learn_lasting(0, surprise); }, [&] { learn_lasting(1, surprise); },
      [&] { learn_gaps(surprise); }, [&] { learn_shape(at, surprise); },  [&] { learn_tails(); }};
  parallel_for(lessons.size(), Ranges(surprise.size()).size() > 1 ? threads_ : 1,
               [&](std::size_t lesson) { lessons[lesson](); });
  if (std::exchange(is_first_lesson_, false)) make_room_for_repeats();

  const double before = typical_variance_;
  least_variance_ = spare - parameters < 0.5 ? square(kUnknownNoise) : kRounding;
  typical_variance_ = median(sample_of(comparisons_.size(), [&](std::size_t k) {
    return variance_of(network_.observations[k], instruments_[network_.observations[k].instrument]);
  }));
  // Weights too far apart would freeze the loosest link where it is, since rounding hides its pull.
  double loosest = 0;
  for (std::size_t index = 0; index < instruments_.size(); ++index) {
    if (network_.direct_links.rendezvous[index] > 0) loosest = std::max(loosest, instruments_[index].lasting[0]);
  }
  least_variance_ = std::max({least_variance_, typical_variance_ / 100, 1e-5 * std::min(loosest, 1.0)});
  return std::abs(std::log(typical_variance_ / before));
}

void Noise::learn_repeats(const Evaluation& at) {
  std::vector<double> scatter(instruments_.size());
  std::vector<double> freedom(instruments_.size());
  double observed = 0;
  double explained = 0;
  for (std::size_t k = 0; k < comparisons_.size(); ++k) {
    const Observation& observation = network_.observations[k];
    if (observation.kind != MeetingKind::kRendezvous || observation.count < 2) continue;
    const Visit& visit = observation.visit();
    if (visit.calm_count < 2) continue;
    const double gain = start_.instruments[observation.instrument].gain * at.gains[k];
    const double weight = std::min(comparisons_[k].trust, 1.0);
    scatter[observation.instrument] +=
        weight * std::min(visit.scatter / (square(gain) * comparisons_[k].shape), 100.0 * visit.calm_count);
    freedom[observation.instrument] += weight * (visit.calm_count - 1);
  }
  std::vector<double> estimates;
  for (std::size_t index = 0; index < instruments_.size(); ++index) {
    if (freedom[index] > 0 && !network_.instruments[index].is_reference)
      estimates.push_back(scatter[index] / freedom[index]);
  }
  typical_.repeats = estimates.empty() ? 0 : median(estimates);
  for (std::size_t index = 0; index < instruments_.size(); ++index) {
    const double guess = network_.instruments[index].is_reference ? 0 : typical_.repeats;
    instruments_[index].repeats = (scatter[index] + guess) / (freedom[index] + 1);
  }
  for (std::size_t k = 0; k < comparisons_.size(); ++k) {
    const Observation& observation = network_.observations[k];
    const Comparison& comparison = comparisons_[k];
    if (!is_direct(observation.kind)) continue;
    observed += comparison.trust * comparison.z_squared();
    explained +=
        comparison.shape * instruments_[observation.instrument].repeats / observation.count / comparison.own_variance;
  }
  repeats_share_ = explained > observed ? observed / explained : 1;
}

// Each instrument takes the surprise in proportion to its share of the variance, and is then drawn to the typical one.
void Noise::learn_lasting(std::size_t in_scope, const std::vector<double>& surprise) {
  std::vector<Moments> changes(instruments_.size());
  std::vector<double> evidence(instruments_.size());
  for (std::size_t k = 0; k < comparisons_.size(); ++k) {
    const Observation& observation = network_.observations[k];
    if (observation.scope() != in_scope || observation.kind == MeetingKind::kSamePlace) continue;
    const Comparison& comparison = comparisons_[k];
    changes[observation.instrument].add(surprise[k] * comparison.own_variance / comparison.shape, 0,
                                        square(comparison.shape / comparison.variance()));
    evidence[observation.instrument] += square(comparison.own_variance / comparison.variance());
  }
  std::vector<double> estimates;
  for (std::size_t index = 0; index < instruments_.size(); ++index) {
    instruments_[index].lasting[in_scope] += changes[index].mean_x();
    if (evidence[index] > 0) estimates.push_back(instruments_[index].lasting[in_scope]);
  }
  if (estimates.empty()) return;
  const double typical = typical_.lasting[in_scope] = std::max(median(estimates), 0.0);
  for (std::size_t index = 0; index < instruments_.size(); ++index) {
    double& lasting = instruments_[index].lasting[in_scope];
    lasting = (evidence[index] * std::max(lasting, 0.0) + typical) / (evidence[index] + 1);
  }
}

// The first lasting variances are of all the noise. Everybody gives up the same for the repeats, which keeps even
// what pairs cannot split.
void Noise::make_room_for_repeats() {
  Moments repeats;
  for (const Observation& observation : network_.observations) {
    if (is_direct(observation.kind))
      repeats.add(repeats_share_ * instruments_[observation.instrument].repeats / observation.count, 0);
  }
  for (Variances& variances : instruments_)
    variances.lasting[0] = std::max(variances.lasting[0] - repeats.mean_x(), 0.0);
  typical_.lasting[0] = std::max(typical_.lasting[0] - repeats.mean_x(), 0.0);
}

void Noise::learn_gaps(const std::vector<double>& surprise) {
  std::array<double, 4> pull{};
  std::array<double, 4> information{};
  for (std::size_t k = 0; k < comparisons_.size(); ++k) {
    const Observation& observation = network_.observations[k];
    const auto kind = static_cast<std::size_t>(observation.kind);
    const double lever = observation.gap * comparisons_[k].shape;
    pull[kind] += lever / comparisons_[k].variance() * surprise[k];
    information[kind] += square(lever) / (comparisons_[k].variance() * comparisons_[k].own_variance);
  }
  for (std::size_t kind = 0; kind < pull.size(); ++kind) {
    if (information[kind] > 0)
      gap_variances_[kind] = std::max(gap_variances_[kind] + pull[kind] / information[kind], 0.0);
  }
}

// A quantity that crosses zero, such as temperature, has no noise that grows with its level.
void Noise::learn_shape(const Evaluation& at, const std::vector<double>& surprise) {
  std::vector<double> heights =
      sample_of(at.levels.size(), [&](std::size_t cell) { return at.levels[cell] - zero_level_; });
  if (!(quantile(heights, 0.05) > 0)) {
    level_share_ = 0;
    return;
  }
  Moments slope;
  for (std::size_t k = 0; k < comparisons_.size(); ++k) {
    const double height = std::max(at.levels[network_.observations[k].cell] - zero_level_, 0.0) / typical_level_;
    slope.add(std::min((square(height) - 1) / comparisons_[k].shape, 4.0), surprise[k]);
  }
  if (rejects_) level_share_ = std::clamp(level_share_ + slope.xy() / (slope.xx() + 50), 0.0, 0.9);
  typical_level_ = quantile(heights, 0.5);
}

// For Student's t, the log of |z|'s 95th percentile over its median exceeds the normal's by about 1 / freedom.
void Noise::learn_tails() {
  constexpr double kNormalRatio = 2.906;
  if (!rejects_) return;
  std::vector<double> sizes =
      sample_of(comparisons_.size(), [&](std::size_t k) { return std::sqrt(comparisons_[k].z_squared()); });
  const double far = quantile(sizes, 0.95) + 1e-3;
  freedom_ = 1 / std::clamp(std::log(far / (quantile(sizes, 0.5) + 1e-3) / kNormalRatio), 1.0 / 30, 1.0 / 3);
}

}  // namespace crowdcal::crowd
