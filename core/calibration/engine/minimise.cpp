#include "core/calibration/engine/minimise.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/calibration/engine/normal_equations.hpp"

namespace crowdcal {
namespace {

constexpr double kLeastDamping = NormalEquations::Options{}.damping;
constexpr double kMostDamping = 1e4;

// No gain changes by more than a factor of e at once: the linear model means nothing that far out.
double longest_safe_share(const Problem& problem, const std::vector<double>& step) {
  double longest = 1;
  if (problem.link != Problem::Link::kLog) return longest;
  for (std::uint32_t node = 0; node < problem.block_start.back(); ++node) {
    longest = std::max(longest, std::abs(step[Problem::gain_of(node)]));
  }
  return 1 / longest;
}

std::vector<double> moved(const Problem& problem, std::vector<double> parameters, const std::vector<double>& step,
                          double share) {
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    parameters[index] += share * step[index];
    if (!problem.lower_bounds.empty()) parameters[index] = std::max(parameters[index], problem.lower_bounds[index]);
  }
  return parameters;
}

}  // namespace

Minimum minimise(const Problem& problem, std::vector<double>& parameters, const MinimiseOptions& options,
                 const std::stop_token& stop) {
  Minimum minimum{.at = evaluate(problem, parameters), .factorised = options.factorise};
  const double first_cost = minimum.at.cost;
  double damping = kLeastDamping;
  while (minimum.iterations < options.max_iterations && !minimum.converged && !stop.stop_requested()) {
    const NormalEquations equations(problem, parameters, minimum.at, {damping, minimum.factorised});
    const std::vector<double> step = equations.step(options.step_tolerance);
    minimum.factorised = equations.factorised();
    const double promised = std::inner_product(step.begin(), step.end(), equations.descent().begin(), 0.0);
    minimum.converged = !(promised > options.absolute_tolerance + options.relative_tolerance * minimum.at.cost);

    double share = longest_safe_share(problem, step);
    bool lowered = false;
    for (int attempt = 0; attempt < (minimum.converged ? 1 : 3) && !lowered; ++attempt) {
      std::vector<double> trial = moved(problem, parameters, step, share);
      Evaluation there = evaluate(problem, trial);
      lowered = there.cost < minimum.at.cost;
      if (lowered) {
        parameters = std::move(trial);
        minimum.at = std::move(there);
      } else {
        share /= 3;
      }
    }
    minimum.iterations += lowered ? 1 : 0;
    damping =
        lowered && share == 1 ? std::max(damping / 100, kLeastDamping) : std::max(damping * (lowered ? 3 : 100), 1e-6);
    // Only rounding is left when even a tiny step down the gradient fails.
    minimum.converged = minimum.converged || damping > kMostDamping;
  }
  minimum.decrease = first_cost - minimum.at.cost;
  return minimum;
}

}  // namespace crowdcal
