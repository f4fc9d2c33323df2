#include "core/calibration/engine/minimise.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/calibration/engine/normal_equations.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

constexpr double kLeastDamping = NormalEquations::kLeastDamping;
constexpr double kMostDamping = 1e4;
constexpr double kFarTolerance = 5e-3;  // A step from afar is wrong by more, however well it is solved.
constexpr double kShortStep = 0.1;

double longest_gain_step(const Problem& problem, const std::vector<double>& step) {
  double longest = 0;
  for (std::uint32_t node = 0; node < problem.block_start.back(); ++node) {
    longest = std::max(longest, std::abs(step[Problem::gain_of(node)]));
  }
  return longest;
}

// No gain changes by more than a factor of e at once: the linear model means nothing that far out.
double longest_safe_share(const Problem& problem, const std::vector<double>& step) {
  return problem.link == Problem::Link::kLog ? 1 / std::max(longest_gain_step(problem, step), 1.0) : 1;
}

std::vector<double> moved(const Problem& problem, std::vector<double> parameters, const std::vector<double>& step,
                          double share) {
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    parameters[index] += share * step[index];
    if (!problem.lower_bounds.empty()) parameters[index] = std::max(parameters[index], problem.lower_bounds[index]);
  }
  return parameters;
}

// The cost that rounding alone leaves when the model is exact.
double rounding_cost(const Problem& problem) {
  constexpr double kRounding = 4 * std::numeric_limits<double>::epsilon();
  double sum = 0;
  for (std::size_t k = 0; k < problem.values.size(); ++k) sum += problem.weights[k] * square(problem.values[k]);
  return square(kRounding) * sum;
}

// A step that a bound cut short has left the valley, since the other parameters moved as if it had gone on. This holds
// whatever lies on a bound and steps again, until the cost is below `goal` or no further bound is met.
void follow_bounds(const Problem& problem, std::vector<double>& trial, Evaluation& there, double goal,
                   NormalEquations::Options options, double tolerance) {
  constexpr int kMostRounds = 4;
  std::vector<std::uint32_t> bounded;
  for (int round = 0; round < kMostRounds && !(there.cost < goal); ++round) {
    const std::size_t before = bounded.size();
    bounded.clear();
    for (std::uint32_t index = 0; index < problem.lower_bounds.size(); ++index) {
      if (trial[index] <= problem.lower_bounds[index]) bounded.push_back(index);
    }
    if (bounded.size() == before) return;
    options.held = bounded;
    const std::vector<double> step = NormalEquations(problem, trial, there, options).step(tolerance);
    trial = moved(problem, std::move(trial), step, longest_safe_share(problem, step));
    there = evaluate(problem, trial, options.threads, std::move(there));
  }
}

bool crosses_a_bound(const Problem& problem, const std::vector<double>& parameters, const std::vector<double>& step) {
  for (std::size_t index = 0; index < problem.lower_bounds.size(); ++index) {
    if (parameters[index] + step[index] < problem.lower_bounds[index]) return true;
  }
  return false;
}

}  // namespace

Minimum minimise(const Problem& problem, std::vector<double>& parameters, const MinimiseOptions& options,
                 const std::stop_token& stop, Evaluation spent) {
  Minimum minimum{.at = evaluate(problem, parameters, options.threads, std::move(spent)),
                  .factorised = options.factorise,
                  .pattern = options.pattern};
  const double first_cost = minimum.at.cost;
  const double least_gain = options.absolute_tolerance + rounding_cost(problem);
  double damping = kLeastDamping;
  std::optional<NormalEquations> equations;
  bool is_near = false;  // The last step was so short that H has hardly changed.
  while (minimum.iterations < options.max_iterations && !minimum.converged && !stop.stop_requested()) {
    if (is_near && problem.lower_bounds.empty()) {
      equations->follow(parameters);
    } else {
      equations.emplace(problem, parameters, minimum.at,
                        NormalEquations::Options{damping, minimum.factorised, options.threads, {}, minimum.pattern});
    }
    const std::vector<double> step =
        equations->step(is_near ? options.step_tolerance : std::max(options.step_tolerance, kFarTolerance));
    minimum.factorised = equations->factorised();
    minimum.pattern = equations->pattern();
    const double promised = std::inner_product(step.begin(), step.end(), equations->descent().begin(), 0.0);
    const double cost = minimum.at.cost;
    minimum.converged = !(promised > least_gain + options.relative_tolerance * cost);

    double share = longest_safe_share(problem, step);
    bool lowered = false;
    for (int attempt = 0; attempt < (minimum.converged ? 1 : 3) && !lowered; ++attempt) {
      std::vector<double> trial = moved(problem, parameters, step, share);
      minimum.at = evaluate(problem, trial, options.threads, std::move(minimum.at));
      if (attempt == 0 && !minimum.converged && crosses_a_bound(problem, parameters, step)) {
        follow_bounds(problem, trial, minimum.at, cost - promised / 2,
                      {damping, minimum.factorised, options.threads, {}, minimum.pattern}, options.step_tolerance);
      }
      lowered = minimum.at.cost < cost;
      if (lowered) {
        parameters = std::move(trial);
      } else {
        share /= 3;
      }
    }
    if (!lowered) minimum.at = evaluate(problem, parameters, options.threads, std::move(minimum.at));
    minimum.iterations += lowered ? 1 : 0;
    is_near = lowered && damping == kLeastDamping && share == 1 && longest_gain_step(problem, step) < kShortStep &&
              promised < cost / 10;
    damping =
        lowered && share == 1 ? std::max(damping / 100, kLeastDamping) : std::max(damping * (lowered ? 3 : 100), 1e-6);
    // Only rounding is left when even a tiny step down the gradient fails.
    minimum.converged = minimum.converged || damping > kMostDamping;
  }
  if (equations) minimum.block_inverse = std::move(*equations).block_inverse();
  minimum.decrease = first_cost - minimum.at.cost;
  return minimum;
}

}  // namespace crowdcal
