#include "core/calibration/paper/linear_form.hpp"

#include <algorithm>
#include <array>

#include "core/calibration/engine/normal_equations.hpp"
#include "core/support/random.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// a + b z
struct Affine {
  double a = 0;
  double b = 0;
};

// The least-squares solution nearest to `start` of  a_j + b_j z(row, entry) = level of the row,  where a known row's
// level is known(row), and a coded row's is a sum of its code's atoms.
template <class Regressor, class Known>
std::vector<Affine> solve_linear_form(const Objective& objective, std::span<const Code> codes, Regressor z, Known known,
                                      std::vector<Affine> start, bool refine) {
  constexpr double kTolerance = 1e-7;
  const SensedMatrix& matrix = objective.matrix();
  Problem problem{.link = Problem::Link::kLinear};
  std::vector<double> parameters;
  for (const Affine& form : start) {
    const std::uint32_t node = add_linear_block(problem, 2);
    if (objective.priors().unit_gain) problem.held.push_back(Problem::offset_of(node + 1));
    parameters.insert(parameters.end(), {form.a, 0, form.b, 0});
  }
  for (std::size_t scene = 0; scene < matrix.scenes(); ++scene) {
    const std::uint32_t node = codes.empty() ? 0 : add_linear_block(problem, codes[scene].atoms.size());
    for (const std::uint32_t row : matrix.rows_of(scene)) {
      const bool coded = !codes.empty() && !codes[scene].atoms.empty() && matrix.is_covered(row);
      if (objective.witnesses(row) < (coded ? 1U : 2U)) continue;
      for (const SensedMatrix::Entry& entry : matrix.row(row)) {
        if (!objective.takes_part(entry.column)) continue;
        problem.add_observation(
            0, 1, std::array<Problem::Term, 2>{{{2 * entry.column, -1}, {2 * entry.column + 1, -z(row, entry)}}});
      }
      if (coded) observe_code(problem, node, codes[scene], matrix.atoms_at(row), 1);
      problem.known_levels.push_back(matrix.is_known(row) ? known(row) : kMissing);
      problem.close_cell();
    }
  }
  parameters.resize(problem.parameters());
  const Evaluation at = evaluate(problem, parameters);
  const NormalEquations equations(problem, parameters, at, {});
  const auto take = [&](const std::vector<double>& descent) {
    std::ranges::transform(parameters, equations.step(descent, kTolerance), parameters.begin(), std::plus());
  };
  take(equations.descent());
  // A second step removes what the damping and the tolerance left of the first.
  if (refine) take(NormalEquations(problem, parameters, evaluate(problem, parameters), {}).descent());
  for (std::uint32_t column = 0; column < start.size(); ++column) {
    start[column] = {parameters[Problem::offset_of(2 * column)], parameters[Problem::offset_of(2 * column + 1)]};
  }
  return start;
}

// The levels that the model gives, centred and scaled to a spread of about 1. Under a code they are the code's.
std::vector<double> standard_levels(const Objective& objective, const Estimate& estimate) {
  const SensedMatrix& matrix = objective.matrix();
  std::vector<double> levels = objective.levels(estimate);
  std::vector<double> sample;
  for (std::size_t scene = 0; scene < matrix.scenes(); ++scene) {
    const Code& code = estimate.codes[scene];
    for (const std::uint32_t row : matrix.rows_of(scene)) {
      if (!code.atoms.empty() && matrix.is_covered(row)) levels[row] = code.at(matrix.atoms_at(row));
      if (!std::isnan(levels[row])) sample.push_back(levels[row]);
    }
  }
  if (sample.empty()) return levels;
  const double centre = quantile(sample, 0.5);
  double spread = quantile(sample, 0.9) - quantile(sample, 0.1);
  if (!(spread > 1e-9 * std::abs(centre))) spread = centre != 0 ? std::abs(centre) : 1;
  for (double& level : levels) level = (level - centre) / spread;
  return levels;
}

// Whether every column can be reached from the references by hops over two distinct levels, as in most campaigns.
bool is_anchored_by_hops(const Objective& objective, std::span<const double> levels) {
  constexpr int kMostHops = 6;
  constexpr double kDistinct = 1e-4;
  const SensedMatrix& matrix = objective.matrix();
  std::vector<char> is_anchored(matrix.columns());
  std::vector<double> first_level(matrix.columns(), kMissing);
  std::size_t left = 0;
  for (std::uint32_t column = 0; column < matrix.columns(); ++column) left += objective.takes_part(column) ? 1 : 0;
  for (int hop = 0; hop < kMostHops && left > 0; ++hop) {
    const std::size_t before = left;
    for (std::size_t row = 0; row < matrix.rows() && left > 0; ++row) {
      const auto anchors = [&](const SensedMatrix::Entry& entry) { return is_anchored[entry.column] != 0; };
      if (!matrix.is_known(row) && std::ranges::none_of(matrix.row(row), anchors)) continue;
      for (const SensedMatrix::Entry& entry : matrix.row(row)) {
        if (anchors(entry) || !objective.takes_part(entry.column)) continue;
        double& first = first_level[entry.column];
        if (std::isnan(first)) first = levels[row];
        if (std::abs(levels[row] - first) < kDistinct && !objective.priors().unit_gain) continue;
        is_anchored[entry.column] = 1;
        --left;
      }
    }
    if (left == before) break;
  }
  return left == 0;
}

}  // namespace

std::vector<Line> linear_start(const Objective& objective) {
  constexpr double kCollapsed = 1e-3;  // Of the rough line's b.
  const SensedMatrix& matrix = objective.matrix();
  const Line rough = objective.rough();
  double centre = 0;
  for (const SensedMatrix::Entry& entry : matrix.entries) centre += entry.value;
  centre /= static_cast<double>(std::max<std::size_t>(matrix.entries.size(), 1));
  const std::vector<Affine> forms = solve_linear_form(
      objective, {}, [&](std::size_t /*row*/, const SensedMatrix::Entry& entry) { return entry.value - centre; },
      [&](std::size_t row) { return matrix.known[row]; },
      std::vector(matrix.columns(), Affine{rough.to_true(centre), 1 / rough.gain}), false);
  std::vector<Line> lines;
  lines.reserve(forms.size());
  for (const auto [a, b] : forms) lines.push_back(b * rough.gain > kCollapsed ? Line{centre - a / b, 1 / b} : rough);
  return lines;
}

// If a column's line changes, the levels that it reports move by some a + b y. The changes that cost nothing are those
// on which all sensors in a row agree, and which leave known levels alone: the linear form again, with y for z and 0
// for what is known. Project a random change onto these. Anchored columns then stand still, and a group moves as one.
// Counting hops would not do, since single meetings of several sensors can anchor a group between them.
Ties find_ties(const Objective& objective, const Estimate& estimate) {
  constexpr double kAlike = 1e-5;
  const SensedMatrix& matrix = objective.matrix();
  const std::vector<double> levels = standard_levels(objective, estimate);
  std::vector<Affine> motions(matrix.columns());
  if (!is_anchored_by_hops(objective, levels)) {
    Random random(1);
    for (Affine& motion : motions) {
      motion = {random.uniform(0.5, 2), objective.priors().unit_gain ? 0 : random.uniform(0.5, 2)};
    }
    motions = solve_linear_form(
        objective, estimate.codes, [&](std::size_t row, const SensedMatrix::Entry& /*entry*/) { return levels[row]; },
        [](std::size_t /*row*/) { return 0.0; }, std::move(motions), true);
  }
  const auto alike = [&](Affine one, Affine other) { return std::hypot(one.a - other.a, one.b - other.b) < kAlike; };
  Ties ties;
  std::vector<std::uint32_t> loose;
  for (std::uint32_t column = 0; column < matrix.columns(); ++column) {
    if (!objective.takes_part(column) || !std::isfinite(motions[column].a + motions[column].b)) continue;
    (alike(motions[column], {}) ? ties.anchored : loose).push_back(column);
  }
  std::ranges::sort(loose, {},
                    [&](std::uint32_t column) { return std::pair(motions[column].a + motions[column].b, column); });
  for (std::size_t k = 0; k < loose.size(); ++k) {
    if (k == 0 || !alike(motions[loose[k - 1]], motions[loose[k]])) ties.groups.emplace_back();
    ties.groups.back().push_back(loose[k]);
  }
  std::erase_if(ties.groups, [](const std::vector<std::uint32_t>& group) { return group.size() < 2; });
  return ties;
}

}  // namespace crowdcal
