#include "core/calibration/paper/informed.hpp"

#include <algorithm>

#include "core/calibration/paper/coding.hpp"
#include "core/calibration/paper/linear_form.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

struct Solution {
  Estimate estimate;
  Ties ties;
};

// What limits a group's choice of scale.
struct Footing {
  std::optional<double> pivot;  // The level at which it meets something anchored. A second one would anchor it.
  double lowest_level = kInfinity;
};

std::vector<Footing> footings_of(const Objective& objective, const Solution& solution) {
  constexpr std::size_t kAnchored = SIZE_MAX;
  const SensedMatrix& matrix = objective.matrix();
  const Ties& ties = solution.ties;
  std::vector<std::size_t> group_of(matrix.columns(), ties.groups.size());
  for (const std::uint32_t column : ties.anchored) group_of[column] = kAnchored;
  for (std::size_t group = 0; group < ties.groups.size(); ++group) {
    for (const std::uint32_t column : ties.groups[group]) group_of[column] = group;
  }
  std::vector<Footing> footings(ties.groups.size());
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    const auto anchors = [&](const SensedMatrix::Entry& entry) { return group_of[entry.column] == kAnchored; };
    const bool is_anchored = matrix.is_known(row) || std::ranges::any_of(matrix.row(row), anchors);
    const double level = std::max(objective.sense(row, solution.estimate.lines).level, 0.0);
    for (const SensedMatrix::Entry& entry : matrix.row(row)) {
      if (group_of[entry.column] >= footings.size()) continue;
      Footing& footing = footings[group_of[entry.column]];
      footing.lowest_level = std::min(footing.lowest_level, level);
      if (is_anchored) footing.pivot = level;
    }
  }
  return footings;
}

// The cost leaves a group's scale open. This centres it on the nominal line, as far as no offset turns negative,
// nor, without a pivot to keep, any level.
void centre_groups(const Objective& objective, Solution& solution) {
  if (solution.ties.groups.empty()) return;
  const std::vector<Footing> footings = footings_of(objective, solution);
  std::vector<Line>& lines = solution.estimate.lines;
  for (std::size_t group = 0; group < footings.size(); ++group) {
    const std::vector<std::uint32_t>& members = solution.ties.groups[group];
    const Line& witness = lines[members[0]];
    const double lowest_raw = witness.offset + witness.gain * footings[group].lowest_level;
    rescale(members, nominal_line(objective.priors()), footings[group].pivot, lines);
    double shift = footings[group].pivot ? 0 : std::min(witness.to_true(lowest_raw), 0.0);
    for (const std::uint32_t column : members) shift = std::max(shift, lines[column].to_true(0));
    for (const std::uint32_t column : members) {
      lines[column].offset = std::max(lines[column].offset + shift * lines[column].gain, 0.0);
    }
  }
}

// The paper has one mean over all sensors. Here each group has its own, or a group with an open scale would take up
// the whole difference. The dictionary's term falls as the levels shrink, so under it a group's mean gain is held firm.
std::vector<MeanConstraint> constraints_for(const Objective& objective, const Ties& ties) {
  const Priors& priors = objective.priors();
  const Line target = nominal_line(priors);
  const double firm = priors.lambda > 0 ? 1e3 * objective.energy() / square(target.gain) : 0;
  std::vector<MeanConstraint> constraints;
  if (priors.mu > 0 && !ties.anchored.empty()) constraints.push_back({ties.anchored, target, priors.mu, priors.mu});
  for (const std::vector<std::uint32_t>& group : ties.groups) {
    constraints.push_back({group, target, priors.mu, std::max(priors.mu, firm)});
  }
  return constraints;
}

// IN-cal.
Solution fit_readings(const SensedMatrix& matrix, const Priors& priors, const InformedOptions& options) {
  const Objective objective(matrix, {.datasheet = priors.datasheet, .unit_gain = priors.unit_gain});
  Solution solution{options.in_cal != nullptr ? *options.in_cal : minimise_in_cal(objective, options)};
  solution.ties = find_ties(objective, solution.estimate);
  centre_groups(objective, solution);
  return solution;
}

// Chooses atoms for given lines, then fits lines and the atoms' weights together, in turn.
Solution fit_with_codes(const Objective& objective, std::vector<Line> lines, const InformedOptions& options) {
  constexpr int kMostRounds = 12;
  constexpr double kRoughly = 1e-4;
  constexpr double kLeastSaving = 3e-3;
  Solution solution{{std::move(lines), std::vector<Code>(objective.matrix().scenes())}};
  Estimate& estimate = solution.estimate;
  recode(objective, estimate, options.threads);
  solution.ties = find_ties(objective, estimate);
  const std::vector<MeanConstraint> constraints = constraints_for(objective, solution.ties);
  for (int round = 0; round < kMostRounds && !options.stop.stop_requested(); ++round) {
    objective.descend(estimate, constraints, kRoughly, options.threads, options.stop);
    if (recode(objective, estimate, options.threads) < kLeastSaving) break;
  }
  objective.descend(estimate, constraints, options.tolerance, options.threads, options.stop);
  return solution;
}

// The choice of atoms has local minima, so it starts twice, unless ample readings already tie nearly every sensor.
Solution fit_dictionary(const Objective& objective, const Solution& plain, const InformedOptions& options) {
  MatrixFit start;
  start.lines = plain.estimate.lines;
  start.verdicts.resize(start.lines.size(), Verdict::kUndetermined);
  for (const std::uint32_t column : plain.ties.anchored) start.verdicts[column] = Verdict::kAbsolute;
  const Line typical = plain.ties.anchored.empty() ? objective.rough() : typical_line(start, objective.priors());
  for (std::size_t column = 0; column < start.lines.size(); ++column) {
    if (start.verdicts[column] != Verdict::kAbsolute) start.lines[column] = typical;
  }
  constexpr std::size_t kAmpleEntries = 10'000;
  const bool is_tied =
      objective.matrix().entries.size() > kAmpleEntries && 10 * plain.ties.anchored.size() > 9 * start.lines.size();
  Solution best;
  if (std::optional<std::vector<Line>> lines =
          is_tied ? std::nullopt : lines_from_blind_codes(objective, start.lines)) {
    best = fit_with_codes(objective, *std::move(lines), options);
    if (best.estimate.cost <= objective.negligible_cost()) return best;
  }
  Solution other = fit_with_codes(objective, std::move(start.lines), options);
  return std::move(best.estimate.cost < other.estimate.cost ? best : other);
}

}  // namespace

Estimate minimise_in_cal(const Objective& objective, const InformedOptions& options) {
  const SensedMatrix& matrix = objective.matrix();
  Estimate linear{linear_start(objective), std::vector<Code>(matrix.scenes())};
  Estimate rough{std::vector(matrix.columns(), objective.rough()), linear.codes};
  objective.assess(linear);
  objective.assess(rough);
  Estimate estimate = std::move(linear.cost < rough.cost ? linear : rough);
  objective.descend(estimate, {}, options.tolerance, options.threads, options.stop);
  return estimate;
}

MatrixFit fit_informed(const SensedMatrix& matrix, const Priors& priors, const InformedOptions& options) {
  const Objective objective(matrix, priors);
  Solution solution = fit_readings(matrix, priors, options);
  std::vector<Verdict> verdicts(matrix.columns(), Verdict::kUndetermined);
  const auto award = [&](std::span<const std::uint32_t> columns, Verdict verdict) {
    for (const std::uint32_t column : columns) verdicts[column] = std::min(verdicts[column], verdict);
  };
  award(solution.ties.anchored, Verdict::kAbsolute);
  if (priors.lambda > 0) {
    solution = fit_dictionary(objective, solution, options);
    award(solution.ties.anchored, Verdict::kInferred);
  } else if (priors.mu > 0) {
    objective.descend(solution.estimate, constraints_for(objective, solution.ties), options.tolerance, options.threads,
                      options.stop);
  }
  for (const std::vector<std::uint32_t>& group : solution.ties.groups) award(group, Verdict::kRelative);

  MatrixFit fit{{solution.estimate.lines, objective.levels(solution.estimate)}, verdicts, solution.estimate.converged};
  for (std::size_t column = 0; column < verdicts.size(); ++column) {
    if (fit.lines[column].gain < 2 * objective.least_gain()) fit.verdicts[column] = Verdict::kAtOdds;
  }
  guess_undetermined(fit, priors);
  return fit;
}

}  // namespace crowdcal
