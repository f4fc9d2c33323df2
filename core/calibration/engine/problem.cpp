#include "core/calibration/engine/problem.hpp"

#include <cmath>

#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// With offsets o and gains g held, the cost splits by cell, and each part is least at
//   y = sum w g (x - o) / sum w g^2.
// A cell without weight says nothing, and its level is left at 0.
double evaluate_cell(const Problem& problem, std::span<const double> parameters, std::size_t cell, Evaluation& at) {
  double information = 0;
  double pull = 0;
  for (std::size_t k = problem.cell_start[cell]; k < problem.cell_start[cell + 1]; ++k) {
    double offset = 0;
    double blend = 0;
    for (const Problem::Term& term : problem.terms_of(k)) {
      offset += term.share * parameters[Problem::offset_of(term.index)];
      blend += term.share * parameters[Problem::gain_of(term.index)];
    }
    const double gain = problem.link == Problem::Link::kLog ? std::exp(blend) : 1 + blend;
    at.offsets[k] = offset;
    at.gains[k] = gain;
    information += problem.weights[k] * gain * gain;
    pull += problem.weights[k] * gain * (problem.values[k] - offset);
  }
  if (!problem.known_levels.empty() && !std::isnan(problem.known_levels[cell])) {
    at.levels[cell] = problem.known_levels[cell];
  } else if (information > 0 && (pull > 0 || !problem.nonnegative_levels)) {
    at.level_variances[cell] = 1 / information;
    at.levels[cell] = pull / information;
  }
  double cost = 0;
  for (std::size_t k = problem.cell_start[cell]; k < problem.cell_start[cell + 1]; ++k) {
    cost += problem.weights[k] * square(problem.values[k] - at.offsets[k] - at.gains[k] * at.levels[cell]);
  }
  return cost;
}

}  // namespace

Evaluation evaluate(const Problem& problem, std::span<const double> parameters, unsigned threads) {
  Evaluation at;
  at.offsets.resize(problem.values.size());
  at.gains.resize(problem.values.size());
  at.levels.resize(problem.cells());
  at.level_variances.resize(problem.cells());
  const Ranges ranges(problem.cells());
  std::vector<double> costs(ranges.size());
  ranges.run(threads, [&](std::size_t range, std::size_t first, std::size_t last) {
    double cost = 0;
    for (std::size_t cell = first; cell < last; ++cell) cost += evaluate_cell(problem, parameters, cell, at);
    costs[range] = cost;
  });
  for (const double cost : costs) at.cost += cost;
  for (const Problem::Penalty& penalty : problem.penalties) {
    at.cost += penalty.weight * square(deviation(penalty, parameters));
  }
  return at;
}

double deviation(const Problem::Penalty& penalty, std::span<const double> parameters) {
  double sum = -penalty.target;
  for (const Problem::Term& term : penalty.terms) sum += term.share * parameters[term.index];
  return sum;
}

}  // namespace crowdcal
