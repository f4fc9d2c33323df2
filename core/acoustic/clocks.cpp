#include "core/acoustic/clocks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/acoustic/algebra.hpp"
#include "core/acoustic/refine.hpp"
#include "core/acoustic/uncertainty.hpp"

namespace crowdcal::acoustic {
namespace {

// In standard deviations. Chance passes the first in one scene of 30, and the second in one of 2,000.
constexpr double kHintSigmas = 1.85;
constexpr double kProofSigmas = 3.3;
// Residuals over this share of the array's radius may come from a false minimum, where no small step helps.
constexpr double kSuspectNoise = 0.04;

// The F test of a fall in cost that `unknowns` more unknowns bought, as a normal deviate (Paulson, 1942).
double significance(double gain, double unknowns, const Noise& noise) {
  if (noise.redundancy < 1 || !(gain > 0)) return 0;
  const double root = std::cbrt(gain / unknowns / (noise.sd * noise.sd));
  const double above = 2 / (9 * unknowns);
  const double below = 2 / (9 * noise.redundancy);
  return ((1 - below) * root - (1 - above)) / std::sqrt(below * root * root + above);
}

// Whether a microphone is early or late throughout, by more than a typical one's delays vary.
bool has_steady_lag(const Problem& problem) {
  std::vector<std::vector<double>> paths(problem.microphones);
  for (const Entry& entry : problem.entries) paths[entry.microphone].push_back(entry.path);
  double lag = 0;
  std::vector<double> spreads;
  for (const std::size_t n : problem.active()) {
    lag = std::max(lag, std::abs(quantile(paths[n], 0.5)));
    spreads.push_back(quantile(paths[n], 0.9) - quantile(paths[n], 0.1));
  }
  return lag > quantile(std::move(spreads), 0.5);
}

// A robust fit can hide an offset: it misplaces the microphone to suit most sounds and sets the rest aside. Among few
// entries any outlier may be such a one. Among many, the microphone stands out from the others.
bool has_suspect_outliers(const Problem& problem, const Fit& fit) {
  constexpr std::size_t kFewEntries = 1500;
  std::vector<double> outliers(problem.microphones);
  double total = 0;
  for_each_residual(problem, fit, [&](std::size_t, const Entry& entry, double miss) {
    if (entry.weight == 1 && !fit.loss.is_outlier(entry, miss)) return;
    ++outliers[entry.microphone];
    ++total;
  });
  if (problem.entries.size() < kFewEntries) return total > 0;
  const std::vector<std::size_t> counts = problem.counts();
  return std::ranges::any_of(problem.active(), [&](std::size_t n) {
    const double expected = total * counts[n] / problem.entries.size();
    return outliers[n] > expected + 4 * std::sqrt(expected) + 2;
  });
}

// How significantly the free fit beats the other. Both are scored on its entries and weights, and an outlier costs the
// same however far out it is.
double advantage(const SurveyFit& shared, const SurveyFit& free) {
  const double cap = std::pow(free.fit.loss.scale / 2, 2);
  double gain = 0;
  for_each_residual(free.problem, free.fit, [&](std::size_t event, const Entry& entry, double miss) {
    const std::span<const Entry> heard = shared.problem.heard(event);
    const auto same = std::ranges::lower_bound(heard, entry.microphone, {}, &Entry::microphone);
    if (same == heard.end() || same->microphone != entry.microphone) return;
    const double before = residual(*same, shared.fit.sources[event], shared.fit.microphones[entry.microphone]) *
                          shared.survey.unit_m / free.survey.unit_m;
    gain += std::min(cap, entry.weight * before * before) - std::min(cap, entry.weight * miss * miss);
  });
  gain /= repetition_factor(free.problem, free.fit);
  const Noise noise = inlier_noise(free.problem, free.fit);
  // If only one of them fitted the sources' distances, it is charged for those unknowns.
  const double distances = redundancy(free.problem, shared.fit.freedom) - redundancy(free.problem, free.fit.freedom);
  gain += std::max(0.0, -distances) * noise.sd * noise.sd;
  return significance(gain, free.problem.active().size() - 1 + std::max(0.0, distances), noise);
}

// The fit with every clock set to the typical one.
Fit without_offsets(const SurveyFit& free) {
  const auto taken_off = [&](std::size_t n) { return free.survey.clock_ns[n] / free.survey.unit_ns; };
  Fit fit = free.fit;
  std::vector<double> offsets;
  for (const std::size_t n : free.problem.active()) offsets.push_back(taken_off(n) + fit.microphones[n][3]);
  const double typical = quantile(std::move(offsets), 0.5);
  for (const std::size_t n : free.problem.active()) fit.microphones[n][3] = typical - taken_off(n);
  return fit;
}

}  // namespace

bool hints_at_offsets(const Problem& problem, const Fit& fit) {
  Problem freed = problem;
  freed.free_clocks = true;
  if (redundancy(freed, Freedom::kDirection) < 1) return false;
  if (inlier_noise(problem, fit).sd > kSuspectNoise || has_steady_lag(problem) || has_suspect_outliers(problem, fit))
    return true;
  const double offsets = problem.active().size() - 1.0;
  Fit moved = fit;
  const double gain = cost(problem, fit, fit.loss) - refine(freed, moved, {kCoarse.max_iterations, offsets / 2});
  return significance(gain, offsets, inlier_noise(freed, moved)) > kHintSigmas;
}

Offsets judge_offsets(const SurveyFit& shared, const SurveyFit& free) {
  const double sigmas = advantage(shared, free);
  if (!(sigmas > kHintSigmas)) return Offsets::kNone;
  // Free clocks must win by their offsets, not by a luckier search.
  Problem held = free.problem;
  held.free_clocks = false;
  Fit fit = without_offsets(free);
  refine(held, fit, kFair);
  const bool is_shown = sigmas > kProofSigmas && advantage({free.survey, held, fit}, free) > kProofSigmas;
  return is_shown ? Offsets::kShown : Offsets::kPossible;
}

std::string offsets_warning(const Geometry& geometry) {
  std::vector<double> offsets;
  for (const LocatedMicrophone& microphone : geometry.microphones) {
    if (microphone.clock_offset_ns) offsets.push_back(static_cast<double>(*microphone.clock_offset_ns));
  }
  std::string warning = "the times contradict a shared clock, so each microphone was given its own offset";
  if (offsets.empty()) return warning;
  const double typical = quantile(std::move(offsets), 0.5);
  const auto lag_ms = [&](const LocatedMicrophone& microphone) {
    return microphone.clock_offset_ns ? (static_cast<double>(*microphone.clock_offset_ns) - typical) / 1e6 : 0;
  };
  const auto worst = std::ranges::max_element(
      geometry.microphones, {}, [&](const LocatedMicrophone& microphone) { return std::abs(lag_ms(microphone)); });
  return fmt::format("{}; {} is the farthest out, {:.3f} ms {}", warning, worst->name, std::abs(lag_ms(*worst)),
                     lag_ms(*worst) > 0 ? "late" : "early");
}

}  // namespace crowdcal::acoustic
