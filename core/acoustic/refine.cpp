#include "core/acoustic/refine.hpp"

#include <algorithm>
#include <utility>

#include "core/acoustic/algebra.hpp"
#include "core/acoustic/normal_equations.hpp"
#include "core/acoustic/reseat.hpp"

namespace crowdcal::acoustic {
namespace {

constexpr double kMedianToSd = 1.4826;

// Calls visit(entry, size) with each residual's size, scaled up by the share that its source took of it.
void for_each_standardised(const Problem& problem, const Fit& fit, const auto& visit) {
  NormalEquations equations(problem);
  equations.linearise(fit, fit.freedom, 0);
  std::size_t index = 0;
  for_each_residual(problem, fit, [&](std::size_t, const Entry& entry, double miss) {
    const double left = 1 - equations.leverage(index++);
    if (left > 0.05) visit(entry, std::abs(miss) / std::sqrt(left));
  });
}

}  // namespace

double refine(const Problem& problem, Fit& fit, Effort effort) {
  NormalEquations equations(problem);
  const bool is_plain = !fit.is_near() && fit.loss.scale == kInfinity;
  double current = cost(problem, fit, fit.loss);
  double damping = 1e-4;
  Fit trial;
  for (int iteration = 0; iteration < effort.max_iterations && damping < 1e3; ++iteration) {
    equations.linearise(fit, fit.freedom, damping);
    trial = fit;
    equations.step(trial, 0.02);
    if (is_plain) fit_plane_waves(problem, trial);
    double next = cost(problem, trial, fit.loss);
    if (!is_plain && !(next < current)) next = polish_sources(problem, trial);
    const double gain = current - next;
    const bool is_slight = std::abs(gain) <= effort.tolerance * current / problem.entries.size();
    if (gain > 0) {
      std::swap(fit, trial);
      current = next;
    }
    if (is_slight) break;
    damping = gain > 0 ? std::max(damping / 8, 1e-12) : std::max(damping * 10, 1e-6);
  }
  return current;
}

double robust_noise(const Problem& problem, const Fit& fit) {
  std::vector<double> sizes;
  sizes.reserve(problem.entries.size());
  for_each_standardised(problem, fit,
                        [&](const Entry& entry, double size) { sizes.push_back(size * std::sqrt(entry.weight)); });
  const double spare = std::max(1.0, redundancy(problem, fit.freedom));
  const double taken = (problem.active().size() - 2.0) * microphone_unknowns(problem);
  return std::max(problem.least_noise, kMedianToSd * quantile(std::move(sizes), 0.5) * std::sqrt(1 + taken / spare));
}

Noise inlier_noise(const Problem& problem, const Fit& fit) {
  double squares = 0;
  double spare = redundancy(problem, fit.freedom);
  for_each_residual(problem, fit, [&](std::size_t, const Entry& entry, double miss) {
    if (fit.loss.is_outlier(entry, miss)) {
      --spare;
    } else {
      squares += entry.weight * miss * miss;
    }
  });
  return {std::max(problem.least_noise, std::sqrt(squares / std::max(1.0, spare))), spare};
}

double student_factor(double redundancy) {
  const double freedom = std::max(1.0, redundancy);
  return 1 + 1.2 / freedom + 3 / (freedom * freedom);
}

void weigh_microphones(Problem& problem, const Fit& fit) {
  std::vector<std::vector<double>> sizes(problem.microphones);
  for_each_standardised(problem, fit,
                        [&](const Entry& entry, double size) { sizes[entry.microphone].push_back(size); });
  std::vector<double> medians(problem.microphones);
  std::vector<double> active;
  for (const std::size_t n : problem.active()) active.push_back(medians[n] = quantile(sizes[n], 0.5));
  const double typical = std::max(quantile(active, 0.5), problem.least_noise);
  for (Entry& entry : problem.entries) {
    // The median of m sizes is uncertain by 1.17 / sqrt(m) of itself. Three times that may be chance.
    const double ratio = medians[entry.microphone] / typical;
    const bool is_noisy = ratio > 1.5 + 3.5 / std::sqrt(sizes[entry.microphone].size() + 1e-9);
    entry.weight = is_noisy ? 1 / (ratio * ratio) : 1;
  }
}

}  // namespace crowdcal::acoustic
