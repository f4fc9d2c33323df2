#include "core/calibration/baselines/completion.hpp"

#include <algorithm>
#include <array>

#include "core/support/parallel.hpp"
#include "core/support/random.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

using Pair = std::array<double, 2>;

double dot(Pair a, Pair b) { return a[0] * b[0] + a[1] * b[1]; }

// Least squares in two unknowns.
class PairFit {
 public:
  void add(Pair regressors, double value, double weight) {
    const auto [a, b] = regressors;
    aa_ += weight * a * a;
    ab_ += weight * a * b;
    bb_ += weight * b * b;
    ax_ += weight * a * value;
    bx_ += weight * b * value;
  }

  // The free solution if there is one and it is allowed, and else the better of the two with one unknown at 0.
  Pair solve(bool nonnegative) const {
    const double determinant = aa_ * bb_ - ab_ * ab_;
    if (determinant > 1e-14 * aa_ * bb_) {
      const Pair free{(bb_ * ax_ - ab_ * bx_) / determinant, (aa_ * bx_ - ab_ * ax_) / determinant};
      if (!nonnegative || (free[0] >= 0 && free[1] >= 0)) return free;
    }
    const double first = ax_ > 0 ? ax_ / aa_ : 0;
    const double second = bx_ > 0 ? bx_ / bb_ : 0;
    return first * ax_ > second * bx_ ? Pair{first, 0} : Pair{0, second};
  }

 private:
  double aa_ = 0;
  double ab_ = 0;
  double bb_ = 0;
  double ax_ = 0;
  double bx_ = 0;
};

// X = U V by alternating least squares, where V's last column is the references'.
class Completion {
 public:
  Completion(const SensedMatrix& matrix, double reference_scale, std::uint64_t seed)
      : matrix_(matrix), reference_scale_(reference_scale), right_(matrix.columns() + 1) {
    Random random(seed);
    for (Pair& column : right_) column = {random.uniform(), random.uniform()};
    // A row with one entry says nothing of V, and has no one row of U.
    for (std::uint32_t row = 0; row < matrix.rows(); ++row) {
      if (matrix.is_rendezvous(row)) rows_.push_back(row);
    }
  }

  // Returns whether the cost settled. Alternation crawls along a bound, and when the references' few entries hold their
  // rows, so it first runs without bounds and with little weight on those.
  bool factorise(const std::stop_token& stop) {
    alternate(stop);
    turn_nonnegative();
    return alternate(stop);
  }

  Factors calibrate(bool unit_gain) const {
    Factors factors{.levels = matrix_.known};
    std::vector<PairFit> fits(matrix_.columns());
    for (const std::uint32_t row : rows_) {
      double& level = factors.levels[row];
      if (std::isnan(level)) level = dot(left_of(row), right_.back()) / reference_scale_;
      for (const auto& [column, value] : matrix_.row(row)) {
        unit_gain ? fits[column].add({1, 0}, value - level, 1) : fits[column].add({1, level}, value, 1);
      }
    }
    for (const PairFit& fit : fits) {
      const auto [offset, gain] = fit.solve(true);
      factors.lines.push_back({offset, unit_gain ? 1 : gain});
    }
    return factors;
  }

 private:
  bool alternate(const std::stop_token& stop) {
    constexpr int kMostSweeps = 400;
    constexpr double kLeastGain = 1e-6;
    double last_cost = kInfinity;
    for (int sweep = 0; sweep < kMostSweeps && !stop.stop_requested(); ++sweep) {
      std::vector<PairFit> fits(right_.size());
      double cost = 0;
      double energy = 0;
      for (const std::uint32_t row : rows_) {
        const Pair left = left_of(row);
        for_each_entry(row, [&](std::uint32_t column, double value, double weight) {
          fits[column].add(left, value, weight);
          cost += weight * square(value - dot(left, right_[column]));
          energy += weight * square(value);
        });
      }
      if (cost <= 1e-28 * energy || cost >= (1 - kLeastGain) * last_cost) return true;
      last_cost = cost;
      std::ranges::transform(fits, right_.begin(), [&](const PairFit& fit) { return fit.solve(nonnegative_); });
    }
    return false;
  }

  // In a plane, every row of U is a nonnegative sum of the two outermost. With those as the basis, V holds two rows of
  // the completed matrix, so it is nonnegative if that is.
  void turn_nonnegative() {
    std::vector<Pair> lefts;
    Pair middle{};
    for (const std::uint32_t row : rows_) {
      const Pair left = lefts.emplace_back(left_of(row));
      middle = {middle[0] + left[0], middle[1] + left[1]};
    }
    const auto [first, last] = std::ranges::minmax(
        lefts, {}, [&](Pair left) { return std::atan2(dot(left, {-middle[1], middle[0]}), dot(left, middle)); });
    for (Pair& column : right_) column = {std::max(dot(first, column), 0.0), std::max(dot(last, column), 0.0)};
    nonnegative_ = true;
  }

  template <class Visitor>
  void for_each_entry(std::uint32_t row, Visitor visit) const {
    for (const auto& [column, value] : matrix_.row(row)) visit(column, value, matrix_.weights[column]);
    if (matrix_.is_known(row)) visit(matrix_.columns(), reference_scale_ * matrix_.known[row], nonnegative_ ? 1 : 1e-8);
  }

  Pair left_of(std::uint32_t row) const {
    PairFit fit;
    for_each_entry(row,
                   [&](std::uint32_t column, double value, double weight) { fit.add(right_[column], value, weight); });
    return fit.solve(nonnegative_);
  }

  const SensedMatrix& matrix_;
  double reference_scale_;  // Brings the references' column to the others' size, whatever the units.
  bool nonnegative_ = false;
  std::vector<Pair> right_;
  std::vector<std::uint32_t> rows_;
};

}  // namespace

MatrixFit fit_completion(const SensedMatrix& matrix, const Priors& priors, const RunOptions& options) {
  constexpr double kAgreement = 0.05;  // Of the span of the sensor's calibrated values.
  MatrixFit fit{{std::vector<Line>(matrix.columns()), matrix.known},
                std::vector(matrix.columns(), Verdict::kUndetermined)};
  Range met{kInfinity, -kInfinity};
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    if (!matrix.is_known(row) || !matrix.is_rendezvous(row)) continue;
    met = {std::min(met.low, matrix.known[row]), std::max(met.high, matrix.known[row])};
  }
  if (met.low < met.high) {
    std::array<Factors, 2> attempts;
    std::array<bool, 2> converged{};
    parallel_for(attempts.size(), options.threads, [&](std::size_t attempt) {
      Completion completion(matrix, rough_line(matrix, priors).gain, attempt + 1);
      converged[attempt] = completion.factorise(options.stop);
      attempts[attempt] = completion.calibrate(priors.unit_gain);
    });
    fit.converged = converged[0] && converged[1];
    static_cast<Factors&>(fit) = std::move(attempts[0]);
    const std::vector<Line>& again = attempts[1].lines;
    const std::vector<std::vector<ColumnEntry>> columns = rendezvous_by_column(matrix);
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const Line& line = fit.lines[column];
      if (columns[column].empty() || !(line.gain > 0)) continue;
      const auto [low, high] = std::ranges::minmax(columns[column] | std::views::transform(&ColumnEntry::value));
      const auto agrees_at = [&](double raw, double span) {
        return std::abs(line.to_true(raw) - again[column].to_true(raw)) < kAgreement * span / line.gain;
      };
      if (agrees_at(low, high - low) && agrees_at(high, high - low)) fit.verdicts[column] = Verdict::kAbsolute;
    }
    // Where most sensors disagree, the rest agree by chance.
    const auto in_company = std::ranges::count_if(columns, [](const auto& entries) { return !entries.empty(); });
    if (2 * std::ranges::count(fit.verdicts, Verdict::kAbsolute) < in_company) {
      std::ranges::fill(fit.verdicts, Verdict::kUndetermined);
    }
  }
  guess_undetermined(fit, priors);
  return fit;
}

}  // namespace crowdcal
