#include "core/calibration/baselines/multi_hop.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// One calibration that spreads from the references, or from one sensor.
class Spread {
 public:
  Spread(const SensedMatrix& matrix, const Priors& priors, MatrixFit& fit)
      : matrix_(matrix),
        priors_(priors),
        fit_(fit),
        columns_(rendezvous_by_column(matrix)),
        rows_(matrix.rows()),
        links_(matrix.columns()) {}

  std::size_t rendezvous_of(std::uint32_t column) const { return columns_[column].size(); }

  void from_references() {
    for (std::uint32_t row = 0; row < matrix_.rows(); ++row) {
      if (matrix_.is_known(row)) tell(row, matrix_.known[row], 1);
    }
    run(Verdict::kAbsolute);
    for (std::uint32_t row = 0; row < matrix_.rows(); ++row) fit_.levels[row] = rows_[row].level();
  }

  void from(std::uint32_t seed) {
    for (const std::uint32_t row : told_) {
      rows_[row] = {};
      for (const SensedMatrix::Entry& entry : matrix_.row(row)) links_[entry.column] = 0;
    }
    told_.clear();
    done_.clear();
    accept(seed, {}, Verdict::kRelative);
    run(Verdict::kRelative);
    if (done_.size() > 1) {
      rescale(done_, nominal_line(priors_), std::nullopt, fit_.lines);
    } else {
      fit_.verdicts[seed] = Verdict::kUndetermined;
    }
  }

 private:
  struct Row {
    double sum = 0;
    double weight = 0;

    double level() const { return weight > 0 ? sum / weight : kMissing; }
  };

  bool is_done(std::uint32_t column) const { return fit_.verdicts[column] <= Verdict::kRelative; }

  void tell(std::uint32_t row, double level, double weight) {
    const bool is_new = rows_[row].weight == 0;
    rows_[row] = {rows_[row].sum + weight * level, rows_[row].weight + weight};
    if (!is_new) return;
    told_.push_back(row);
    for (const auto& [column, value] : matrix_.row(row)) {
      if (is_done(column)) continue;
      waiting_.erase({-links_[column], column});
      waiting_.emplace(-++links_[column], column);
    }
  }

  void accept(std::uint32_t column, Line line, Verdict verdict) {
    fit_.lines[column] = line;
    fit_.verdicts[column] = verdict;
    done_.push_back(column);
    for (const auto& [row, value] : columns_[column]) {
      // A reference's value needs no second opinion.
      if (verdict == Verdict::kAbsolute && matrix_.is_known(row)) continue;
      tell(row, line.to_true(value), matrix_.weights[column]);
    }
  }

  // A sensor that cannot be regressed yet waits until it gains another link.
  void run(Verdict verdict) {
    while (!waiting_.empty()) {
      const std::uint32_t column = waiting_.extract(waiting_.begin()).value().second;
      Moments pairs;
      for (const auto& [row, value] : columns_[column]) {
        if (rows_[row].weight > 0) pairs.add(rows_[row].level(), value);
      }
      const bool varies = pairs.xx() > 1e-20 * square(pairs.mean_x()) * pairs.weight() && pairs.xy() > 0;
      if (!varies && !priors_.unit_gain) continue;
      const double gain = priors_.unit_gain ? 1 : std::sqrt(pairs.yy() / pairs.xx());
      accept(column, {pairs.mean_y() - gain * pairs.mean_x(), gain}, verdict);
    }
  }

  const SensedMatrix& matrix_;
  const Priors& priors_;
  MatrixFit& fit_;
  std::vector<std::vector<ColumnEntry>> columns_;
  std::vector<Row> rows_;
  std::vector<std::uint32_t> told_;  // The rows that have a level.
  std::vector<int> links_;           // For each column, how many of those it is in.
  std::set<std::pair<int, std::uint32_t>> waiting_;
  std::vector<std::uint32_t> done_;
};

}  // namespace

MatrixFit fit_multi_hop(const SensedMatrix& matrix, const Priors& priors) {
  MatrixFit fit{{std::vector<Line>(matrix.columns()), std::vector<double>(matrix.rows())},
                std::vector(matrix.columns(), Verdict::kUndetermined)};
  Spread spread(matrix, priors, fit);
  spread.from_references();
  std::vector<std::uint32_t> seeds(matrix.columns());
  std::ranges::iota(seeds, 0);
  std::ranges::sort(seeds, std::greater(),
                    [&](std::uint32_t column) { return std::pair(spread.rendezvous_of(column), column); });
  for (const std::uint32_t seed : seeds) {
    if (fit.verdicts[seed] == Verdict::kUndetermined) spread.from(seed);
  }
  guess_undetermined(fit, priors);
  return fit;
}

}  // namespace crowdcal
