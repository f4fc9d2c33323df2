#include "core/calibration/crowd/noise.hpp"

#include <algorithm>

#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

constexpr double kLeastTrust = 1e-40;  // Above zero, so that a cell of outliers still has a level.

}  // namespace

Noise::Noise(const Network& network, const Model& model, const Evaluation& at, unsigned threads,
             std::vector<Comparison> room)
    : network_(network),
      start_(model.start),
      threads_(threads),
      comparisons_(std::move(room)),

      zero_level_(model.start.frame.to_true(0)) {
  comparisons_.resize(network.observations.size());
  const std::vector<double> misses = sample_of(comparisons_.size(), [&](std::size_t k) {
    return square(model.problem.values[k] - at.levels[network.observations[k].cell]);
  });
  known_.typical_variance = misses.empty() ? 1 : std::max(4 * median(misses), 1e-4);
  known_.typical.lasting.fill(known_.typical_variance);
  known_.instruments.assign(network.instruments.size(), known_.typical);
  known_.gap_variances.fill(known_.typical_variance);

  constexpr double kLoudest = 4;  // Times the usual instrument.
  std::vector<double> counts;
  for (const Instrument& instrument : network.instruments) {
    voices_.push_back(static_cast<double>(instrument.observations.size()));
    if (voices_.back() > 0) counts.push_back(voices_.back());
  }
  const double most = kLoudest * quantile(counts, 0.75);
  for (double& voice : voices_) voice = voice > most ? most / voice : 1;
}

double Noise::lasting_variance(std::uint32_t observation) const {
  const Observation& one = network_.observations[observation];
  return comparisons_[observation].shape * known_.instruments[one.instrument].lasting[one.scope()];
}

// The t weight, times the chance that the observation is no outlier, outliers being spread thinly and evenly.
double Noise::trust(double z_squared) const {
  if (!known_.rejects || !(z_squared > 9)) return std::max(tail_weight(z_squared), kLeastTrust);
  const double odds = 1e-5 * (std::pow(1 + z_squared / known_.freedom, (known_.freedom + 1) / 2) -
                              std::pow(1 + 9 / known_.freedom, (known_.freedom + 1) / 2));
  return std::max(tail_weight(z_squared) / (1 + odds), kLeastTrust);
}

void Noise::set_variances(std::size_t cell, const Evaluation& at) {
  // A wild value in a pair would raise the cell's level, and with it the noise that excuses it.
  double lowest = kInfinity;
  for (std::uint32_t k = network_.cell_start[cell]; k < network_.cell_start[cell + 1]; ++k)
    lowest = std::min(lowest, comparisons_[k].own);
  const double ceiling = 3 * std::max((lowest - zero_level_) / known_.typical_level, 1.0);
  const double height = std::clamp((at.levels[cell] - zero_level_) / known_.typical_level, 0.0, ceiling);
  for (std::uint32_t k = network_.cell_start[cell]; k < network_.cell_start[cell + 1]; ++k) {
    const Observation& observation = network_.observations[k];
    Comparison& comparison = comparisons_[k];
    comparison.shape = 1 - known_.level_share + known_.level_share * square(height);
    comparison.own_variance = comparison.shape * variance_of(observation, known_.instruments[observation.instrument]);
    comparison.usual_variance = comparison.shape * variance_of(observation, known_.typical);
  }
}

void Noise::compare(const Evaluation& at, Problem& problem) {
  Ranges(network_.cells()).run(threads_, [&](std::size_t first, std::size_t last) {
    std::vector<Sums> sums_after;
    for (std::size_t cell = first; cell < last; ++cell) compare(cell, at, problem, sums_after);
  });
}

void Noise::reweigh(const Evaluation& at, std::span<const double> independence, Problem& problem) {
  Ranges(network_.cells()).run(threads_, [&](std::size_t first, std::size_t last) {
    std::vector<Sums> sums_after;
    for (std::size_t cell = first; cell < last; ++cell) {
      compare(cell, at, problem, sums_after);
      set_weights(cell, at, independence[cell], problem);
    }
  });
}

void Noise::compare(std::size_t cell, const Evaluation& at, Problem& problem, std::vector<Sums>& sums_after) {
  set_variances(cell, at);
  compare_cell(cell, at, problem, sums_after);
  // In a crowd, a second look lets the others overrule a spike before it makes them look wrong.
  const auto members = std::span(comparisons_).subspan(network_.cell_start[cell], network_.cell(cell).size());
  if (members.size() > 2 && std::ranges::any_of(members, [](const Comparison& one) { return one.say < 0.5; }))
    compare_cell(cell, at, problem, sums_after);
}

// Sums before and after each member, because taking a member back out of the total loses the digits of the rest.
void Noise::compare_cell(std::size_t cell, const Evaluation& at, Problem& problem, std::vector<Sums>& sums_after) {
  const std::size_t first = network_.cell_start[cell];
  const std::size_t size = network_.cell(cell).size();
  const auto plus = [&](Sums sums, std::size_t k) {
    const double weight = comparisons_[k].say / comparisons_[k].own_variance;
    return Sums{sums.weight + weight, sums.level + weight * comparisons_[k].own,
                sums.variance + weight * comparisons_[k].say};
  };
  const auto level_of = [&](std::size_t k, double value) { return (value - at.offsets[k]) / at.gains[k]; };
  if (sums_after.size() <= size) sums_after.resize(size + 1);
  sums_after[size] = {};
  for (std::size_t k = first + size; k-- > first;) {
    comparisons_[k].own = level_of(k, problem.values[k]);
    sums_after[k - first] = plus(sums_after[k - first + 1], k);
  }
  Sums before;
  for (std::size_t k = first; k < first + size; ++k) {
    Comparison& comparison = comparisons_[k];
    const Sums& after = sums_after[k - first + 1];
    const double share = 1 / (before.weight + after.weight);
    comparison.peers = (before.level + after.level) * share;
    comparison.peers_variance = (before.variance + after.variance) * square(share);

    const Observation& observation = network_.observations[k];
    if (observation.has_leaps) {
      const Visit& visit = observation.visit();

      problem.values[k] =
          std::ranges::min({start_.value(observation, visit.calm_mean), start_.value(observation, visit.mean)}, {},
                           [&](double value) { return std::abs(level_of(k, value) - comparison.peers); });
      comparison.own = level_of(k, problem.values[k]);
    }
    before = plus(before, k);
    const double z_squared = comparison.z_squared();
    comparison.trust = trust(z_squared);
    comparison.say = 9 / (9 + z_squared);
  }
}

// Where repeats explain the noise, the weights are the model's. What lasts is mostly the straight line's own error in
// real air, and a large one is no accident: discounting peaks and tails there fits the usual air alone, and leaves the
// line far off at the peaks. So the more of a cell's variance lasts, the nearer it comes to plain least squares.
// Residuals are weighed in raw units, with the gains of the last round, so that shrinking every gain earns nothing.
void Noise::set_weights(std::size_t cell, const Evaluation& at, double independence, Problem& problem) const {
  constexpr double kWild = 8;  // Standard deviations.
  double lasting = 0;
  double total = 0;
  for (std::uint32_t k = network_.cell_start[cell]; k < network_.cell_start[cell + 1]; ++k) {
    lasting += lasting_variance(k);
    total += comparisons_[k].own_variance;
  }
  const auto peers = static_cast<double>(network_.cell(cell).size() - 1);
  const double plain = known_.rejects ? lasting / total : 0;
  for (std::uint32_t k = network_.cell_start[cell]; k < network_.cell_start[cell + 1]; ++k) {
    const Comparison& comparison = comparisons_[k];
    const double unless_wild = 1 / (1 + square(square(comparison.z_squared() / square(kWild))));
    double emphasis = std::max(comparison.trust + plain * (unless_wild - comparison.trust), kLeastTrust);
    // Real sensors of one make share their errors, so the split that triples give is only half believed.
    if (peers <= 2 && plain > 0)
      emphasis *= std::pow(comparison.own_variance / (peers * comparison.peers_variance), plain / 4);
    problem.weights[k] = independence * emphasis * comparison.shape /
                         (((1 - plain) * comparison.shape + plain) * comparison.own_variance * square(at.gains[k]));
  }
}

}  // namespace crowdcal::crowd
