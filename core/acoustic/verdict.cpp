#include "core/acoustic/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/acoustic/refine.hpp"
#include "core/acoustic/survey.hpp"
#include "core/acoustic/uncertainty.hpp"

namespace crowdcal::acoustic {
namespace {

// Past this share of the array's radius a position says little, and its linear error estimate stops holding.
constexpr double kLargestError = 0.2;
constexpr double kLargestNoise = 0.15;

constexpr const char* kTooFew =
    "there are too few arrivals to fix the geometry; record more sounds that many microphones hear";

// Refuses the microphones for which is_out(n) holds. Returns whether there were any.
bool refuse(Problem& problem, Reasons& reasons, const std::string& reason, const auto& is_out) {
  bool any = false;
  for (std::size_t n = 0; n < problem.microphones; ++n) {
    if (!reasons[n].empty() || !is_out(n)) continue;
    reasons[n] = reason;
    any = true;
  }
  if (any)
    problem = problem.filtered([&](std::size_t, const Entry& entry) { return reasons[entry.microphone].empty(); });
  return any;
}

// Of all the variation in the paths, the share that is the same in every event. It is near 1 if the sounds all come
// from one direction, or if the clocks differ by more than the array's size.
double steady_share(const Problem& problem) {
  std::vector<std::vector<double>> paths(problem.microphones);
  for (const Entry& entry : problem.entries) paths[entry.microphone].push_back(entry.path);
  double steady = 0;
  double varying = 0;
  for (std::vector<double>& own : paths) {
    steady += std::pow(quantile(own, 0.5), 2);
    varying += std::pow(quantile(own, 0.75) - quantile(own, 0.25), 2) / 2;
  }
  return steady / (steady + varying + 1e-100);
}

// The likeliest cause, when the array as a whole cannot be placed.
std::string diagnose(const Problem& problem, const Fit& fit, const Noise& noise) {
  const bool is_noisy = noise.sd > kLargestNoise / 3;
  if (noise.redundancy < 1) return kTooFew;
  if (!problem.free_clocks && steady_share(problem) > 0.8) {
    return "every sound reaches the microphones in nearly the same order: either all come from one side, "
           "or the microphones do not share a clock and need free clocks";
  }
  if (!is_noisy && is_flat(problem, fit, noise.sd)) {
    return problem.dimensions == 3
               ? "the array is flat, or all the sounds lie in one plane, so distant sounds cannot fix "
                 "it in 3 dimensions; raise some microphones and sounds, or solve in 2 dimensions"
               : "the microphones lie on one line, so distant sounds cannot fix their spacing";
  }
  if (is_noisy) {
    return "the times fit no geometry well; check the number of dimensions, the clocks, and that each event is one "
           "sound";
  }
  if (noise.redundancy < 10) return kTooFew;
  return "the sounds come from one side, one plane or too few places to fix the geometry; add some from other "
         "directions";
}

// Each error over the largest that passes: a share of the array's radius, or of the microphone's own distance.
std::vector<double> error_ratios(const Problem& problem, const Fit& fit, const std::vector<double>& errors) {
  const std::vector<std::size_t> active = problem.active();
  Vector3d centre;
  std::vector<double> values(active.size());
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(active, values.begin(), [&](std::size_t n) { return fit.microphones[n][axis]; });
    centre[axis] = quantile(values, 0.5);
  }
  std::ranges::transform(active, values.begin(), [&](std::size_t n) { return (fit.position(n) - centre).norm(); });
  const double radius = quantile(values, 0.5);
  std::vector<double> ratios(problem.microphones);
  for (std::size_t i = 0; i < active.size(); ++i) {
    const double ratio = errors[active[i]] / (kLargestError * std::max(radius, values[i]));
    ratios[active[i]] = std::isnan(ratio) ? kInfinity : ratio;
  }
  return ratios;
}

// The microphones whose times are mostly outliers, or scatter about as widely as the array is large.
std::vector<bool> find_erratic(const Problem& problem, const Fit& fit) {
  std::vector<double> misses(problem.microphones);
  std::vector<double> fits(problem.microphones);
  for_each_residual(problem, fit, [&](std::size_t, const Entry& entry, double miss) {
    const bool is_miss = fit.loss.is_outlier(entry, miss) || std::abs(miss) > kLargestError;
    ++(is_miss ? misses : fits)[entry.microphone];
  });
  std::vector<bool> erratic(problem.microphones);
  for (const std::size_t n : problem.active()) {
    erratic[n] = misses[n] > fits[n] - microphone_unknowns(problem);
  }
  return erratic;
}

}  // namespace

void refuse_all(Problem& problem, Reasons& reasons, const std::string& reason) {
  refuse(problem, reasons, reason, [](std::size_t) { return true; });
}

void prune(Problem& problem, Reasons& reasons, const std::vector<Anchor>& anchors) {
  const std::size_t least_listeners = source_unknowns(problem, Freedom::kDirection) + 1;
  const std::size_t least_events = microphone_unknowns(problem) + 1;
  const std::string too_few = fmt::format("it heard too few sounds: it needs {}, each heard by {} microphones or more",
                                          least_events, least_listeners);
  for (bool changed = true; changed;) {
    problem = problem.filtered(
        [&](std::size_t event, const Entry&) { return problem.heard(event).size() >= least_listeners; });
    const std::vector<std::size_t> counts = problem.counts();
    changed = refuse(problem, reasons, too_few, [&](std::size_t n) { return counts[n] < least_events; });
  }
  if (problem.entries.empty()) return;

  const std::vector<std::size_t> groups = groups_of(problem);
  std::vector<std::pair<int, int>> claims(problem.microphones);  // Anchors count first, then microphones.
  for (const std::size_t n : problem.active()) ++claims[groups[n]].second;
  for (const Anchor& anchor : anchors)
    claims[groups[anchor.microphone]].first += reasons[anchor.microphone].empty() ? 1 : 0;
  const std::size_t main = std::ranges::max_element(claims) - claims.begin();
  refuse(problem, reasons, "it is disconnected: no sound that enough microphones heard links it to the main group",
         [&](std::size_t n) { return groups[n] != main; });
  if (redundancy(problem, Freedom::kDirection) < 1) refuse_all(problem, reasons, kTooFew);
}

bool is_flat(const Problem& problem, const Fit& fit, double noise) {
  const Shape shape = shape_of(fit.positions(problem.active()));
  return shape.thickness(problem.dimensions) < std::max(2.5 * noise, 1e-3);
}

Precision vet(Problem& problem, Solution& solution, Reasons& reasons, const std::vector<Anchor>& anchors,
              const std::stop_token& stop) {
  const Problem whole = problem;
  const Reasons before = reasons;
  Fit& fit = solution.fit;
  const Solution first = solution;
  const std::size_t quorum = (problem.active().size() + 1) / 2;
  while (problem.active().size() >= quorum && !stop.stop_requested()) {
    const Noise noise = inlier_noise(problem, fit);
    const bool is_held = std::ranges::count(problem.pinned, true) >= problem.dimensions;
    if (noise.redundancy < 1 || !(noise.sd < kLargestNoise)) break;
    // A flat array hears only the part of each direction that lies in its plane, whose length is then unknown.
    if (!fit.is_near() && !is_held && is_flat(problem, fit, noise.sd)) break;

    const std::vector<bool> erratic = find_erratic(problem, fit);
    if (!refuse(problem, reasons,
                "its times do not agree with the other microphones'; check its clock and its detector",
                [&](std::size_t n) { return erratic[n]; })) {
      PositionErrors errors = position_errors(problem, solution, noise.sd * student_factor(noise.redundancy));
      const std::vector<double> ratios = error_ratios(problem, fit, errors.distances);
      const double worst = std::ranges::max(ratios);
      if (worst <= 1) return {noise.sd, std::move(errors.distances)};
      // The worst go first, since the others may be fine without them.
      const bool any_loose = std::ranges::count(errors.loose, true) > 0;
      refuse(problem, reasons, "the sounds that it heard are too few, or too alike in direction, to fix its position",
             [&](std::size_t n) { return any_loose ? errors.loose[n] : ratios[n] > 1 && ratios[n] >= worst / 2; });
    }
    prune(problem, reasons, anchors);
    if (!problem.entries.empty()) refine(problem, fit, kThorough);
  }
  reasons = before;
  refuse_all(problem, reasons, diagnose(whole, first.fit, inlier_noise(whole, first.fit)));
  return {};
}

}  // namespace crowdcal::acoustic
