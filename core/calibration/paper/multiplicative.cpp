#include "core/calibration/paper/multiplicative.hpp"

#include <algorithm>

#include "core/support/random.hpp"

namespace crowdcal {
namespace {

// The paper's z+. It also keeps an entry that tends to 0 from turning subnormal, which would be very slow.
double positive(double value) { return std::max(value, 1e-100); }

}  // namespace

MultiplicativeRules::MultiplicativeRules(const SensedMatrix& matrix, const Priors& priors, std::uint64_t seed)
    : matrix_(matrix), priors_(priors), sums_(matrix.columns()), coded_(matrix.rows(), kMissing) {
  constexpr double kSpread = 0.1;
  constexpr double kThreshold = 1e-3;
  Random random(seed);
  const Line centre = rough_line(matrix, priors);
  double highest = 0;
  for (const auto& [column, value] : matrix.entries) {
    sums_[column].one += matrix.weights[column];
    sums_[column].x += matrix.weights[column] * value;
    highest = std::max(highest, value);
  }
  for (std::size_t column = 0; column < matrix.columns(); ++column) {
    factors_.lines.push_back({std::max(centre.offset * random.normal(1, kSpread), kThreshold * highest),
                              priors.unit_gain ? 1 : centre.gain * std::max(random.normal(1, kSpread), kThreshold)});
  }
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    factors_.levels.push_back(matrix.is_known(row) ? matrix.known[row] : random.uniform() * highest / centre.gain);
  }
  for (std::size_t scene = 0; scene < matrix.scenes() && priors.lambda > 0; ++scene) {
    Pursuit& pursuit = pursuits_.emplace_back(matrix.dictionary->atoms);
    for (const std::uint32_t row : matrix.rows_of(scene)) {
      if (matrix.is_covered(row)) pursuit.add_row(matrix.atoms_at(row));
    }
  }
}

void MultiplicativeRules::iterate(std::size_t count) {
  for (std::size_t iteration = 0; iteration < count; ++iteration) {
    update_codes();
    update_levels();
    update_lines();
  }
}

void MultiplicativeRules::update_codes() {
  std::vector<double> target;
  for (std::size_t scene = 0; scene < pursuits_.size(); ++scene) {
    target.clear();
    for (const std::uint32_t row : matrix_.rows_of(scene)) {
      if (matrix_.is_covered(row)) target.push_back(factors_.levels[row]);
    }
    const Code code = pursuits_[scene].match(target, priors_.atoms);
    for (const std::uint32_t row : matrix_.rows_of(scene)) {
      if (matrix_.is_covered(row)) coded_[row] = code.at(matrix_.atoms_at(row));
    }
  }
}

// In (20), y multiplies the ratio and is a factor of its denominator, so it cancels:
//   y <- sum w g (x - o)+ / sum w g^2,
// where (34) adds the dictionary as a sensor with o = 0, g = 1 and w = lambda. The same pass makes the sums for (19).
void MultiplicativeRules::update_levels() {
  for (Sums& sums : sums_) sums.y = sums.xy = sums.yy = 0;
  for (std::size_t row = 0; row < matrix_.rows(); ++row) {
    double& level = factors_.levels[row];
    if (!matrix_.is_known(row)) {
      const bool coded = !std::isnan(coded_[row]);
      double above = coded ? priors_.lambda * positive(coded_[row]) : 0;
      double below = coded ? priors_.lambda : 0;
      for (const auto& [column, value] : matrix_.row(row)) {
        const Line& line = factors_.lines[column];
        const double pull = matrix_.weights[column] * line.gain;
        above += pull * positive(value - line.offset);
        below += pull * line.gain;
      }
      if (below > 0) level = above / below;
    }
    for (const auto& [column, value] : matrix_.row(row)) {
      const double weighted = matrix_.weights[column] * level;
      sums_[column].y += weighted;
      sums_[column].xy += weighted * value;
      sums_[column].yy += weighted * level;
    }
  }
}

// (19), with the mean constraint's terms from (26) and (27).
void MultiplicativeRules::update_lines() {
  const double share = 1.0 / matrix_.columns();
  const Line target = nominal_line(priors_);
  Line mean{0, 0};
  for (const Line& line : factors_.lines) mean = {mean.offset + share * line.offset, mean.gain + share * line.gain};
  const double pull = priors_.mu * share;
  for (std::size_t column = 0; column < sums_.size(); ++column) {
    const Sums& sums = sums_[column];
    const auto [offset, gain] = factors_.lines[column];
    if (sums.one == 0) continue;
    factors_.lines[column].offset =
        positive(offset * (sums.x + pull * target.offset) / (offset * sums.one + gain * sums.y + pull * mean.offset));
    if (priors_.unit_gain) continue;
    factors_.lines[column].gain =
        positive(gain * (sums.xy + pull * target.gain) / positive(offset * sums.y + gain * sums.yy + pull * mean.gain));
  }
}

}  // namespace crowdcal
