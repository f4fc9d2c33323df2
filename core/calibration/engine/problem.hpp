#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace crowdcal {

// The least-squares problem behind every method. Cell i has one true level y_i, and an observation k in it reads
//   x_k = offset_k + gain_k y_i,
// which is the rank-2 factorisation X = G F with missing entries. The unknowns come in nodes of two parameters, one
// for offsets and one for gains, and each observation blends a few nodes: its sensor's, or two knots of a drift, or a
// covariate's curve. The cost is  sum_k weight_k (x_k - offset_k - gain_k y_i)^2  plus the penalties.
// An observation without terms has offset 0 and gain 1: it is a reference's.
struct Problem {
  // How the blend s of the nodes' gain parameters becomes a gain: exp(s), or 1 + s.
  enum class Link { kLog, kLinear };

  struct Term {
    std::uint32_t index = 0;  // Of a node in an observation, of a parameter in a penalty.
    double share = 1;
  };

  // weight * (sum of share * parameter - target)^2
  struct Penalty {
    std::vector<Term> terms;
    double target = 0;
    double weight = 0;
  };

  static constexpr std::uint32_t offset_of(std::uint32_t node) { return 2 * node; }
  static constexpr std::uint32_t gain_of(std::uint32_t node) { return 2 * node + 1; }

  Link link = Link::kLog;
  // Block b holds nodes [block_start[b], block_start[b + 1]). Nodes that stand in for one another share a block.
  std::vector<std::uint32_t> block_start = {0};
  std::vector<std::uint32_t> cell_start = {0};  // Cell i holds observations [cell_start[i], cell_start[i + 1]).
  std::vector<std::uint32_t> term_start = {0};  // Likewise, each observation's terms.
  std::vector<Term> terms;
  std::vector<double> values;
  std::vector<double> weights;
  std::vector<Penalty> penalties;

  // Each of these is empty if it constrains nothing.
  std::vector<std::uint32_t> held;   // Parameters that keep their starting value.
  std::vector<double> lower_bounds;  // For each parameter.
  std::vector<double> known_levels;  // For each cell; NaN where the level is free.
  bool nonnegative_levels = false;

  // Up to eight changes of the parameters that the cells' levels almost absorb, such as scaling every gain. They change
  // no result. Conjugate gradients would take most of their time to find them.
  std::vector<std::vector<double>> slow_directions;

  std::size_t parameters() const { return 2 * std::size_t{block_start.back()}; }
  std::size_t cells() const { return cell_start.size() - 1; }
  std::span<const Term> terms_of(std::size_t observation) const {
    return {terms.data() + term_start[observation], terms.data() + term_start[observation + 1]};
  }

  // How an observation's prediction changes with its gain parameter.
  static double gain_slope(Link link, double level, double gain) { return link == Link::kLog ? level * gain : level; }

  // The same problem, with only those cells.
  Problem over(std::span<const std::uint32_t> some_cells) const;

  // Returns the first of the new nodes.
  std::uint32_t add_block(std::uint32_t nodes) {
    block_start.push_back(block_start.back() + nodes);
    return block_start.back() - nodes;
  }
  void add_observation(double value, double weight, std::span<const Term> blend) {
    values.push_back(value);
    weights.push_back(weight);
    for (const Term& term : blend) terms.push_back(term);
    term_start.push_back(terms.size());
  }
  // Makes a cell of the observations added since the last one.
  void close_cell() { cell_start.push_back(values.size()); }
};

// The model at given parameters, with every level at its best.
struct Evaluation {
  std::vector<double> offsets;  // For each observation.
  std::vector<double> gains;
  std::vector<double> levels;  // For each cell.
  // For each cell, 1 / sum of weight * gain^2: its level's variance. It is 0 where the level cannot move.
  std::vector<double> level_variances;
  double cost = 0;
};

// It reuses the memory of a `spent` evaluation.
Evaluation evaluate(const Problem& problem, std::span<const double> parameters, unsigned threads = 1,
                    Evaluation spent = {});

// The penalty's sum less its target.
double deviation(const Problem::Penalty& penalty, std::span<const double> parameters);

}  // namespace crowdcal
