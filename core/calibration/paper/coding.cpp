#include "core/calibration/paper/coding.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// One wrong atom spoils a lone scene, but hardly matters among thousands, so the scenes share a budget of restarts.
std::size_t breadth_of(const SensedMatrix& matrix) {
  constexpr std::size_t kRestarts = 512;
  return std::max<std::size_t>(kRestarts / std::max(matrix.scenes(), 1U), 1);
}

// Adds the atoms' values along one sensor's readings, less their regression on the readings. The true code makes these
// rows vanish, since the true field is a line in the readings.
void add_unexplained_rows(const Objective& objective, std::span<const ColumnEntry> readings, Pursuit& pursuit) {
  const SensedMatrix& matrix = objective.matrix();
  std::vector<Moments> fits(matrix.dictionary->atoms);
  for (const auto& [row, value] : readings) {
    for (std::size_t atom = 0; atom < fits.size(); ++atom) fits[atom].add(value, matrix.atoms_at(row)[atom]);
  }
  std::vector<double> rest(fits.size());
  for (const auto& [row, value] : readings) {
    for (std::size_t atom = 0; atom < fits.size(); ++atom) {
      rest[atom] =
          matrix.atoms_at(row)[atom] - fits[atom].mean_y() - fits[atom].slope() * (value - fits[atom].mean_x());
    }
    pursuit.add_row(rest);
  }
}

Code blind_code(const Objective& objective, std::size_t scene) {
  constexpr double kKnownScale = 3;  // With noise, a flat field would otherwise be the cheapest.
  const SensedMatrix& matrix = objective.matrix();
  Pursuit pursuit(matrix.dictionary->atoms);
  std::vector<double> target;
  std::map<std::uint32_t, std::vector<ColumnEntry>> columns;
  for (const std::uint32_t row : matrix.rows_of(scene)) {
    if (!matrix.is_covered(row)) continue;
    for (const auto& [column, value] : matrix.row(row)) columns[column].push_back({row, value});
    if (!matrix.is_known(row)) continue;
    pursuit.add_row(matrix.atoms_at(row), kKnownScale);
    target.push_back(kKnownScale * matrix.known[row]);
  }
  if (target.empty()) return {};
  std::size_t equations = target.size();
  for (const auto& [column, readings] : columns) {
    if (readings.size() <= 2 || !objective.takes_part(column)) continue;
    add_unexplained_rows(objective, readings, pursuit);
    equations += readings.size() - 2;
  }
  if (equations <= objective.priors().atoms) return {};
  target.resize(pursuit.rows());
  return pursuit.search(target, objective.priors().atoms, breadth_of(matrix));
}

}  // namespace

// With its level eliminated, a row costs (sensed level - code)^2 / (1 / lambda + 1 / information).
double recode(const Objective& objective, Estimate& estimate, unsigned threads) {
  const SensedMatrix& matrix = objective.matrix();
  std::vector<double> old_misfits(matrix.scenes());
  std::vector<double> misfits(matrix.scenes());
  parallel_for(matrix.scenes(), threads, [&](std::size_t scene) {
    if (!objective.is_coded(scene)) return;
    Pursuit pursuit(matrix.dictionary->atoms);
    std::vector<std::pair<std::uint32_t, double>> scaled_rows;
    std::vector<double> target;
    for (const std::uint32_t row : matrix.rows_of(scene)) {
      const auto [level, information] = objective.sense(row, estimate.lines);
      if (information == 0 || !matrix.is_covered(row)) continue;
      const double scale = 1 / std::sqrt(1 / objective.priors().lambda + 1 / information);
      pursuit.add_row(matrix.atoms_at(row), scale);
      target.push_back(scale * level);
      scaled_rows.emplace_back(row, scale);
    }
    const auto misfit = [&](const Code& code) {
      double sum = 0;
      for (std::size_t k = 0; k < target.size(); ++k) {
        sum += square(target[k] - scaled_rows[k].second * code.at(matrix.atoms_at(scaled_rows[k].first)));
      }
      return sum;
    };
    Code& code = estimate.codes[scene];
    Code found = pursuit.search(target, objective.priors().atoms, breadth_of(matrix), code);
    const double old_misfit = misfit(code);
    const double new_misfit = misfit(found);
    if (new_misfit < old_misfit) code = std::move(found);
    old_misfits[scene] = old_misfit;
    misfits[scene] = std::min(old_misfit, new_misfit);
  });
  const double before = std::ranges::fold_left(old_misfits, 0.0, std::plus());
  const double after = std::ranges::fold_left(misfits, 0.0, std::plus());
  return before > objective.negligible_cost() ? 1 - after / before : 0;
}

std::optional<std::vector<Line>> lines_from_blind_codes(const Objective& objective, std::vector<Line> lines) {
  const SensedMatrix& matrix = objective.matrix();
  if (breadth_of(matrix) == 1) return std::nullopt;  // So many scenes tie the sensors well enough.
  std::vector<Moments> fits(matrix.columns());
  for (std::size_t scene = 0; scene < matrix.scenes(); ++scene) {
    const Code code = objective.is_coded(scene) ? blind_code(objective, scene) : Code{};
    for (const std::uint32_t row : matrix.rows_of(scene)) {
      if (code.atoms.empty() || !matrix.is_covered(row)) continue;
      for (const auto& [column, value] : matrix.row(row)) fits[column].add(code.at(matrix.atoms_at(row)), value);
    }
  }
  bool found = false;
  for (std::size_t column = 0; column < lines.size(); ++column) {
    const Moments& fit = fits[column];
    const double gain = objective.priors().unit_gain ? 1 : fit.slope();
    if (fit.weight() == 0 || !(gain > 0)) continue;
    lines[column] = {fit.mean_y() - gain * fit.mean_x(), gain};
    found = true;
  }
  return found ? std::optional(std::move(lines)) : std::nullopt;
}

}  // namespace crowdcal
