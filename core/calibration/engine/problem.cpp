#include "core/calibration/engine/problem.hpp"

#include <cmath>

#include "core/support/statistics.hpp"

namespace crowdcal {

// With offsets o and gains g held, the cost splits by cell, and each part is least at
//   y = sum w g (x - o) / sum w g^2.
// A cell without weight says nothing, and its level is left at 0.
Evaluation evaluate(const Problem& problem, std::span<const double> parameters) {
  Evaluation at;
  at.offsets.resize(problem.values.size());
  at.gains.resize(problem.values.size());
  at.levels.resize(problem.cells());
  at.level_variances.resize(problem.cells());
  for (std::size_t cell = 0; cell < problem.cells(); ++cell) {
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
    for (std::size_t k = problem.cell_start[cell]; k < problem.cell_start[cell + 1]; ++k) {
      at.cost += problem.weights[k] * square(problem.values[k] - at.offsets[k] - at.gains[k] * at.levels[cell]);
    }
  }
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
