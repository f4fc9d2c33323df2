#include "core/acoustic/search.hpp"

#include <algorithm>
#include <utility>

#include "core/acoustic/algebra.hpp"
#include "core/acoustic/published.hpp"
#include "core/acoustic/refine.hpp"
#include "core/acoustic/reseat.hpp"
#include "core/acoustic/rough_map.hpp"
#include "core/acoustic/survey.hpp"

namespace crowdcal::acoustic {
namespace {

constexpr double kWidestScale = 0.2;
// The loss's scale at each stage, in standard deviations of the noise.
constexpr double kNarrowestSigmas = 0.7;
constexpr double kContestSigmas = 4.5;
constexpr double kNoiseSigmas = 3;
constexpr double kFinalSigmas = 7;

constexpr int kFarStarts = 10;
constexpr int kNearStarts = 40;
constexpr int kAgreeingStarts = 3;
constexpr double kRivalMargin = 8;  // In variances: a fit worse by more is over 50 times less likely.
// With fewer spare entries than this an outlier cannot be told from the rest, and setting one aside only overfits.
constexpr double kLeastToSpotOutliers = 15;
constexpr double kLeastToSpotCurvature = 3;

// Drops entries that are far outside the delays of both their microphone and the array.
Problem without_wild_entries(const Problem& problem) {
  std::vector<std::vector<double>> sizes(problem.microphones);
  for (const Entry& entry : problem.entries) sizes[entry.microphone].push_back(std::abs(entry.path));
  std::vector<double> limits;
  limits.reserve(sizes.size());
  for (std::vector<double>& own : sizes) limits.push_back(8 * std::max(1.0, quantile(std::move(own), 0.5)));
  return problem.filtered(
      [&](std::size_t, const Entry& entry) { return std::abs(entry.path) <= limits[entry.microphone]; });
}

// How much worse the second fit is than the first, in variances of the noise, under the narrower of their losses.
double excess(const Problem& problem, const Fit& first, const Fit& second) {
  const Fit& tighter = second.loss.scale < first.loss.scale ? second : first;
  const Noise noise = inlier_noise(problem, tighter);
  const double sd = noise.sd * student_factor(noise.redundancy);
  return (cost(problem, second, tighter.loss) - cost(problem, first, tighter.loss)) / (sd * sd);
}

// Curvature is faint when the events show it together but a typical one does not, by two standard deviations.
// Fitting each source's distance would then add more noise to the positions than it takes away.
enum class Curvature { kNone, kFaint, kClear };

Curvature curvature_of(const Problem& problem, const Fit& near, const Fit& far) {
  const double distances = redundancy(problem, far.freedom) - redundancy(problem, near.freedom);
  const double gain = excess(problem, near, far);  // Each distance gains up to one variance by chance.
  if (!(gain > distances + 3 * std::sqrt(2 * distances))) return Curvature::kNone;
  return gain < 5 * distances ? Curvature::kFaint : Curvature::kClear;
}

Loss loss_for(const Problem& problem, const Fit& fit, double sigmas) {
  const double spare = redundancy(problem, fit.freedom);
  if (spare < kLeastToSpotOutliers) return {};
  return {sigmas * (1 + kLeastToSpotOutliers / spare) * robust_noise(problem, fit)};
}

// Narrows the loss from its present scale to the noise, refitting on the way.
void anneal(const Problem& problem, Fit& fit, Random& random) {
  if (redundancy(problem, fit.freedom) < kLeastToSpotOutliers) {
    fit.loss = {};
    refine(problem, fit, kFair);
    return;
  }
  // Outliers inflate the residuals of a wide loss, so it goes narrower than its final scale before it opens again.
  for (int stage = 0; stage < 20; ++stage) {
    reseat_sources(problem, fit, random);
    refine(problem, fit, kRough);
    reseat_microphones(problem, fit, random);
    const double narrowest = loss_for(problem, fit, kNarrowestSigmas).scale;
    if (narrowest > 0.7 * fit.loss.scale) break;
    fit.loss.scale = std::max(narrowest, fit.loss.scale / 4);
  }
  fit.loss = loss_for(problem, fit, kContestSigmas);
  reseat_sources(problem, fit, random);
  refine(problem, fit, kFair);
}

// Fits from many starts, the best first.
class Contest {
 public:
  explicit Contest(const Problem& problem) : problem_(problem) {}

  void enter(Fit fit) {
    fits_.push_back(std::move(fit));
    const double worse = fits_.size() == 1 ? -kInfinity : excess(problem_, best(), fits_.back());
    const double margin = 1 + 0.01 * problem_.entries.size();
    if (worse < -margin) agreeing_ = 0;
    if (worse <= margin) ++agreeing_;
    if (worse < 0) std::swap(fits_.front(), fits_.back());
  }
  bool is_decided(int least_starts) const { return agreeing_ >= kAgreeingStarts && std::ssize(fits_) >= least_starts; }
  const Fit& best() const { return fits_.front(); }
  Solution solution() { return with_rivals(problem_, std::move(fits_)); }

 private:
  const Problem& problem_;
  std::vector<Fit> fits_;
  int agreeing_ = 0;
};

// The fit's microphones, with sources of the given kind found afresh.
Fit restarted(const Problem& problem, Fit fit, Freedom freedom, double scale, Random& random) {
  fit.freedom = freedom;
  fit.loss = {scale};
  fit_plane_waves(problem, fit);
  anneal(problem, fit, random);
  return fit;
}

// Sounds made at one height hardly show whether a microphone is above or below, and no descent crosses over.
void try_mirrors(const Problem& problem, Contest& contest, Random& random, const std::stop_token& stop) {
  for (int round = 0; round < 4; ++round) {
    const Fit before = contest.best();
    for (const auto& [microphone, image] : plausible_mirrors(problem, before)) {
      if (stop.stop_requested()) return;
      Fit fit = contest.best();
      fit.microphones[microphone] = image;
      fit.loss.scale = std::max(fit.loss.scale, kWidestScale / 4);
      anneal(problem, fit, random);
      contest.enter(std::move(fit));
    }
    if (excess(problem, contest.best(), before) < kRivalMargin) return;
  }
}

Solution search_sample(const Problem& problem, Random& random, const RunOptions& run) {
  // Small problems have the most false minima, and the cheapest starts.
  const int least_starts = problem.entries.size() < 200 ? kFarStarts : kAgreeingStarts;
  Contest far(problem);
  for (int start = 0; start < kFarStarts && !far.is_decided(least_starts); ++start) {
    Fit fit = random_start(problem, random);
    alternate(problem, fit, 3);
    far.enter(restarted(problem, std::move(fit), Freedom::kDirection, kWidestScale, random));
    if (run.stop.stop_requested()) return far.solution();
  }
  if (redundancy(problem, Freedom::kPosition) < kLeastToSpotCurvature) return far.solution();

  Contest near(problem);
  near.enter(restarted(problem, far.best(), Freedom::kPosition, kWidestScale, random));
  const bool far_fits_well = inlier_noise(problem, far.best()).sd < 0.04;
  if (far_fits_well && curvature_of(problem, near.best(), far.best()) == Curvature::kNone) return far.solution();
  if (const std::optional<Fit> map = rough_map(problem)) {
    near.enter(restarted(problem, *map, Freedom::kPosition, 5 * kWidestScale, random));
  }
  for (int start = 1; start < kNearStarts && !near.is_decided(least_starts) && !run.stop.stop_requested(); ++start) {
    run.report("searching", static_cast<double>(start) / kNearStarts);
    Fit fit = random_start(problem, random);
    alternate(problem, fit, 1 + start % 4 * 2);
    near.enter(restarted(problem, std::move(fit), Freedom::kPosition, kWidestScale, random));
  }
  try_mirrors(problem, near, random, run.stop);
  // The near field must win by its curvature, not by having had more starts.
  far.enter(restarted(problem, near.best(), Freedom::kDirection, kWidestScale, random));
  return curvature_of(problem, near.best(), far.best()) == Curvature::kClear ? near.solution() : far.solution();
}

// Carries the microphones over to all the events.
Fit extended(const Problem& problem, Fit fit, Random& random) {
  fit_plane_waves(problem, fit);
  if (fit.is_near()) polish_sources(problem, fit);
  reseat_sources(problem, fit, random);
  refine(problem, fit, kCoarse);
  return fit;
}

// An MM-estimate. The noise is measured under a narrow loss, because outliers that leak into a wide one would widen
// it further. The positions then come from a wide one, which wastes less of the good entries.
void settle(Problem& problem, Fit& fit, Random& random) {
  for (int round = 0; round < 6 && fit.loss.scale < kInfinity; ++round) {
    weigh_microphones(problem, fit);
    const double before = std::exchange(fit.loss, loss_for(problem, fit, kNoiseSigmas)).scale;
    const bool is_steady = round > 0 && std::abs(fit.loss.scale / before - 1) < 0.05;
    if (is_steady || round == 5) {
      fit.loss.scale *= kFinalSigmas / kNoiseSigmas;
      break;
    }
    refine(problem, fit, kCoarse);
  }
  reseat_sources(problem, fit, random);
  refine(problem, fit, kThorough);
}

// Checks a far-field answer against the near field once more, now on all the events.
void allow_for_curvature(Problem& problem, Solution& solution, Random& random) {
  if (solution.fit.is_near() || redundancy(problem, Freedom::kPosition) < kLeastToSpotCurvature) return;
  Fit near = solution.fit;
  near.freedom = Freedom::kPosition;
  refine(problem, near, kCoarse);
  const Curvature curvature = curvature_of(problem, near, solution.fit);
  if (curvature == Curvature::kFaint) solution.if_near = near;
  if (curvature != Curvature::kClear) return;
  solution.fit = std::move(near);
  settle(problem, solution.fit, random);
}

}  // namespace

Solution with_rivals(const Problem& problem, std::vector<Fit> fits) {
  Solution solution{std::move(fits.front())};
  // The sources take up another part of the noise in each answer, which favours one of them by chance.
  const double margin = kRivalMargin + 2 * std::sqrt(problem.events());
  for (Fit& other : std::span(fits).subspan(1)) {
    if (excess(problem, solution.fit, other) < margin) solution.rivals.push_back(std::move(other.microphones));
  }
  return solution;
}

Solution search(Problem& problem, const RunOptions& run) {
  Random random(1);
  const Problem sample = sample_of(without_wild_entries(problem), random);
  Solution solution = search_sample(sample, random, run);
  if (run.stop.stop_requested()) return solution;
  solution.fit = extended(problem, std::move(solution.fit), random);
  settle(problem, solution.fit, random);
  allow_for_curvature(problem, solution, random);
  return solution;
}

}  // namespace crowdcal::acoustic
