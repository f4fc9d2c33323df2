#include "core/calibration/engine/problem.hpp"

#include <cmath>

#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

double gain_from(Problem::Link link, double blend) { return link == Problem::Link::kLog ? std::exp(blend) : 1 + blend; }

// With offsets o and gains g held, the cost splits by cell, and each part is least at
//   y = sum w g (x - o) / sum w g^2.
// A cell without weight says nothing, and its level is left at 0.
double evaluate_cells(const Problem& problem, const double* parameters, const double* node_gains,
                      std::size_t first_cell, std::size_t last_cell, Evaluation& at) {
  // Plain pointers, or every store would make the compiler load each vector's address again.
  const double* const values = problem.values.data();
  const double* const weights = problem.weights.data();
  const std::uint32_t* const term_start = problem.term_start.data();
  const Problem::Term* const terms = problem.terms.data();
  double* const offsets = at.offsets.data();
  double* const gains = at.gains.data();
  double cost = 0;
  for (std::size_t cell = first_cell; cell < last_cell; ++cell) {
    const std::size_t first = problem.cell_start[cell];
    const std::size_t last = problem.cell_start[cell + 1];
    double information = 0;
    double pull = 0;
    for (std::size_t k = first; k < last; ++k) {
      const std::span own(terms + term_start[k], terms + term_start[k + 1]);
      double offset = 0;
      double gain = 0;
      if (own.size() == 1 && own[0].share == 1) {
        offset = parameters[Problem::offset_of(own[0].index)];
        gain = node_gains[own[0].index];
      } else {
        for (const Problem::Term& term : own) {
          offset += term.share * parameters[Problem::offset_of(term.index)];
          gain += term.share * parameters[Problem::gain_of(term.index)];
        }
        gain = gain_from(problem.link, gain);
      }
      offsets[k] = offset;
      gains[k] = gain;
      information += weights[k] * gain * gain;
      pull += weights[k] * gain * (values[k] - offset);
    }
    const bool is_known = !problem.known_levels.empty() && !std::isnan(problem.known_levels[cell]);
    const bool is_free = !is_known && information > 0 && (pull > 0 || !problem.nonnegative_levels);
    const double variance = at.level_variances[cell] = is_free ? 1 / information : 0;
    const double level = at.levels[cell] = is_known ? problem.known_levels[cell] : pull * variance;
    double own_cost = 0;
    for (std::size_t k = first; k < last; ++k)
      own_cost += weights[k] * square(values[k] - offsets[k] - gains[k] * level);
    cost += own_cost;
  }
  return cost;
}

}  // namespace

Problem Problem::over(std::span<const std::uint32_t> some_cells) const {
  Problem part{.link = link,
               .block_start = block_start,
               .penalties = penalties,
               .held = held,
               .lower_bounds = lower_bounds,
               .nonnegative_levels = nonnegative_levels,
               .slow_directions = slow_directions};
  for (const std::uint32_t cell : some_cells) {
    for (std::size_t k = cell_start[cell]; k < cell_start[cell + 1]; ++k)
      part.add_observation(values[k], weights[k], terms_of(k));
    if (!known_levels.empty()) part.known_levels.push_back(known_levels[cell]);
    part.close_cell();
  }
  return part;
}

Evaluation evaluate(const Problem& problem, std::span<const double> parameters, unsigned threads, Evaluation spent) {
  Evaluation at = std::move(spent);
  at.offsets.resize(problem.values.size());
  at.gains.resize(problem.values.size());
  at.levels.resize(problem.cells());
  at.level_variances.resize(problem.cells());
  std::vector<double> node_gains(problem.block_start.back());
  for (std::uint32_t node = 0; node < node_gains.size(); ++node)
    node_gains[node] = gain_from(problem.link, parameters[Problem::gain_of(node)]);
  at.cost = Ranges(problem.cells()).sum(threads, [&](std::size_t first, std::size_t last) {
    return evaluate_cells(problem, parameters.data(), node_gains.data(), first, last, at);
  });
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
