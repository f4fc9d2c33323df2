#include "core/calibration/paper/objective.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/calibration/engine/minimise.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// How the parameters follow when all levels are shifted, or scaled. Only the references resist either.
std::vector<std::vector<double>> shift_and_scale(const std::vector<double>& parameters, std::uint32_t columns) {
  std::vector<double> shift(parameters.size());
  std::vector<double> scale = parameters;  // The atoms' weights scale with the levels.
  for (std::uint32_t column = 0; column < columns; ++column) {
    const double gain = 1 + parameters[Problem::gain_of(column)];
    shift[Problem::offset_of(column)] = scale[Problem::gain_of(column)] = -gain;
    scale[Problem::offset_of(column)] = 0;
  }
  return {shift, scale};
}

}  // namespace

std::uint32_t add_linear_block(Problem& problem, std::uint32_t nodes) {
  const std::uint32_t first = nodes > 0 ? problem.add_block(nodes) : 0;
  for (std::uint32_t k = 0; k < nodes; ++k) problem.held.push_back(Problem::gain_of(first + k));
  return first;
}

void observe_code(Problem& problem, std::uint32_t node, const Code& code, std::span<const double> atoms,
                  double weight) {
  for (const std::uint32_t atom : code.atoms) problem.terms.push_back({node++, -atoms[atom]});
  problem.add_observation(0, weight, {});
}

Objective::Objective(const SensedMatrix& matrix, const Priors& priors)
    : matrix_(matrix),
      priors_(priors),
      rough_(rough_line(matrix, priors)),
      weights_(matrix.weights),
      is_coded_(matrix.scenes()) {
  double total_weight = 0;
  for (const auto& [column, value] : matrix.entries) {
    energy_ += weights_[column] * square(value);
    total_weight += weights_[column];
  }
  // A term this much heavier than the readings is as good as a constraint. Any heavier, and rounding drowns them.
  constexpr double kHeaviest = 1e6;
  const double mean_weight = total_weight / static_cast<double>(std::max<std::size_t>(matrix.entries.size(), 1));
  priors_.lambda = std::min(priors.lambda, kHeaviest * mean_weight * square(rough_.gain));
  priors_.mu = std::min(priors.mu, kHeaviest * std::max(total_weight, energy_ / square(rough_.gain)));
  leave_out_loners();
}

std::size_t Objective::witnesses(std::size_t row) const {
  std::size_t count = matrix_.is_known(row) ? 1 : 0;
  for (const SensedMatrix::Entry& entry : matrix_.row(row)) count += takes_part(entry.column) ? 1 : 0;
  return count;
}

// One that leaves may leave another alone. A few rounds settle real data, and what remains is found out later.
void Objective::leave_out_loners() {
  constexpr int kMostRounds = 8;
  bool changed = true;
  for (int round = 0; round < kMostRounds && changed; ++round) {
    std::vector<Range> seen(matrix_.columns(), {kInfinity, -kInfinity});
    for (std::size_t scene = 0; scene < matrix_.scenes(); ++scene) {
      const auto is_sample = [&](std::uint32_t row) { return matrix_.is_covered(row) && witnesses(row) > 0; };
      is_coded_[scene] =
          static_cast<char>(priors_.lambda > 0 &&
                            std::cmp_greater(std::ranges::count_if(matrix_.rows_of(scene), is_sample), priors_.atoms));
      for (const std::uint32_t row : matrix_.rows_of(scene)) {
        if (witnesses(row) < 2 && !(is_coded(scene) && matrix_.is_covered(row))) continue;
        for (const auto& [column, value] : matrix_.row(row)) {
          seen[column] = {std::min(seen[column].low, value), std::max(seen[column].high, value)};
        }
      }
    }
    changed = false;
    for (std::uint32_t column = 0; column < matrix_.columns(); ++column) {
      const auto [low, high] = seen[column];
      if (!takes_part(column) || low < high || (low == high && priors_.unit_gain)) continue;
      weights_[column] = 0;
      changed = true;
    }
  }
}

SensedLevel Objective::sense(std::size_t row, std::span<const Line> lines) const {
  if (matrix_.is_known(row)) return {matrix_.known[row], kInfinity};
  double pull = 0;
  double information = 0;
  for (const auto& [column, value] : matrix_.row(row)) {
    pull += weights_[column] * lines[column].gain * (value - lines[column].offset);
    information += weights_[column] * square(lines[column].gain);
  }
  return information > 0 ? SensedLevel{pull / information, information} : SensedLevel{};
}

std::vector<double> Objective::levels(const Estimate& estimate) const {
  std::vector<double> levels(matrix_.rows());
  for (std::size_t scene = 0; scene < matrix_.scenes(); ++scene) {
    const Code& code = estimate.codes[scene];
    for (const std::uint32_t row : matrix_.rows_of(scene)) {
      auto [level, information] = sense(row, estimate.lines);
      if (!code.atoms.empty() && matrix_.is_covered(row)) {
        const double coded = code.at(matrix_.atoms_at(row));
        level = information > 0 ? std::lerp(level, coded, priors_.lambda / (priors_.lambda + information)) : coded;
      }
      levels[row] = level < 0 ? 0 : level;
    }
  }
  return levels;
}

// Readings are divided by the rough gain, so that the engine's gains are near 1 in any unit. A reading without company
// costs nothing unless it lies below its sensor's offset, so it is posed only if it lies below the column's ceiling.
Problem Objective::pose(const Estimate& estimate, std::span<const double> ceilings) const {
  Problem problem{.link = Problem::Link::kLinear, .nonnegative_levels = true};
  for (std::uint32_t column = 0; column < matrix_.columns(); ++column) {
    priors_.unit_gain ? add_linear_block(problem, 1) : problem.add_block(1);
    problem.lower_bounds.insert(problem.lower_bounds.end(), {0, least_gain() / rough_.gain - 1});
  }
  for (std::size_t scene = 0; scene < matrix_.scenes(); ++scene) {
    const Code& code = estimate.codes[scene];
    const std::uint32_t node = add_linear_block(problem, code.atoms.size());
    for (const std::uint32_t row : matrix_.rows_of(scene)) {
      const std::size_t count = witnesses(row);
      const bool coded = count > 0 && !code.atoms.empty() && matrix_.is_covered(row);
      for (const auto& [column, value] : matrix_.row(row)) {
        if (!takes_part(column) || (count < 2 && !coded && value >= ceilings[column])) continue;
        problem.add_observation(value / rough_.gain, weights_[column] * square(rough_.gain),
                                std::array{Problem::Term{column}});
      }
      if (coded) observe_code(problem, node, code, matrix_.atoms_at(row), priors_.lambda);
      if (problem.values.size() == problem.cell_start.back()) continue;
      problem.known_levels.push_back(matrix_.known[row]);
      problem.close_cell();
    }
  }
  problem.lower_bounds.resize(problem.parameters(), -kInfinity);
  return problem;
}

std::vector<double> Objective::parameters_of(const Estimate& estimate) const {
  std::vector<double> parameters;
  for (const Line& line : estimate.lines) {
    parameters.insert(parameters.end(), {line.offset / rough_.gain, line.gain / rough_.gain - 1});
  }
  for (const Code& code : estimate.codes) {
    for (const double weight : code.weights) parameters.insert(parameters.end(), {weight, 0});
  }
  return parameters;
}

void Objective::assess(Estimate& estimate) const {
  for (Line& line : estimate.lines) line = {std::max(line.offset, 0.0), std::max(line.gain, least_gain())};
  estimate.cost = 0;
  for (std::size_t row = 0; row < matrix_.rows(); ++row) {
    const double level = sense(row, estimate.lines).level;
    for (const auto& [column, value] : matrix_.row(row)) {
      const auto [offset, gain] = estimate.lines[column];
      if (takes_part(column)) estimate.cost += weights_[column] * square(value - offset - gain * std::max(level, 0.0));
    }
  }
}

void Objective::descend(Estimate& estimate, std::span<const MeanConstraint> constraints, double tolerance,
                        unsigned threads, const std::stop_token& stop) const {
  for (Line& line : estimate.lines) line = {std::max(line.offset, 0.0), std::max(line.gain, least_gain())};
  std::vector<double> ceilings(matrix_.columns());
  // Raises the ceilings to the offsets, and returns whether that brings in another reading.
  const auto raise_ceilings = [&] {
    const bool more = std::ranges::any_of(matrix_.entries, [&](const SensedMatrix::Entry& entry) {
      return entry.value >= ceilings[entry.column] && entry.value < estimate.lines[entry.column].offset;
    });
    for (std::size_t column = 0; column < ceilings.size(); ++column) {
      ceilings[column] = std::max(ceilings[column], estimate.lines[column].offset);
    }
    return more;
  };
  raise_ceilings();
  std::size_t posed = SIZE_MAX;
  do {
    Problem problem = pose(estimate, ceilings);
    if (std::exchange(posed, problem.values.size()) == problem.values.size()) return;
    for (const auto& [columns, target, offset_weight, gain_weight] : constraints) {
      Problem::Penalty offsets{.target = target.offset, .weight = offset_weight};
      Problem::Penalty gains{.target = target.gain - rough_.gain, .weight = gain_weight};
      for (const std::uint32_t column : columns) {
        const double share = rough_.gain / static_cast<double>(columns.size());
        offsets.terms.push_back({Problem::offset_of(column), share});
        gains.terms.push_back({Problem::gain_of(column), share});
      }
      problem.penalties.insert(problem.penalties.end(), {offsets, gains});
    }
    std::vector<double> parameters = parameters_of(estimate);
    problem.slow_directions = shift_and_scale(parameters, matrix_.columns());
    // A rough minimum needs no exact steps.
    const double step_tolerance = std::max(std::sqrt(tolerance), MinimiseOptions{}.step_tolerance);
    const Minimum minimum =
        minimise(problem, parameters,
                 {.relative_tolerance = tolerance, .step_tolerance = step_tolerance, .threads = threads}, stop);
    estimate.cost = minimum.at.cost;
    estimate.converged = minimum.converged;
    std::uint32_t node = 0;
    for (Line& line : estimate.lines) {
      line = {parameters[Problem::offset_of(node)] * rough_.gain,
              (1 + parameters[Problem::gain_of(node)]) * rough_.gain};
      ++node;
    }
    for (Code& code : estimate.codes) {
      for (double& weight : code.weights) weight = parameters[Problem::offset_of(node++)];
    }
  } while (raise_ceilings());
}

}  // namespace crowdcal
