#include "core/calibration/engine/factorisation.hpp"

#include <Eigen/Cholesky>
#include <Eigen/SparseCholesky>

#include <algorithm>
#include <array>

#include "core/calibration/engine/normal_equations.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

using Sparse = Eigen::SparseMatrix<double>;
using Column = std::span<const Problem::Term>;

constexpr std::size_t kMostDenseRows = 300;
constexpr double kMostProducts = 2e8;  // To form the matrix.
constexpr double kMostWork = 4e9;      // To factorise it.

std::size_t terms_in(const Problem& problem, std::size_t cell) {
  return problem.term_start[problem.cell_start[cell + 1]] - problem.term_start[problem.cell_start[cell]];
}

double products_to_form(const Problem& problem) {
  double products = 0;
  for (std::size_t cell = 0; cell < problem.cells(); ++cell) products += square(2.0 * terms_in(problem, cell));
  for (const Problem::Penalty& penalty : problem.penalties) products += square(penalty.terms.size());
  return products;
}

// Sparse columns side by side.
class Columns {
 public:
  void add(Column column) {
    for (const Problem::Term& entry : column) entries_.emplace_back(entry.index, count_, entry.share);
    ++count_;
  }

  Sparse outer_products(Eigen::Index rows) const {
    Sparse columns(rows, count_);
    columns.setFromTriplets(entries_.begin(), entries_.end());
    return columns * Sparse(columns.transpose());
  }

 private:
  std::vector<Eigen::Triplet<double>> entries_;
  Eigen::Index count_ = 0;
};

struct SparseFactor : Eigen::SimplicialLLT<Sparse> {
  // Known once the pattern has been analysed.
  double work() const { return m_nonZerosPerCol.cast<double>().squaredNorm(); }
};

}  // namespace

struct Factorisation::Factor {
  Eigen::LLT<Eigen::MatrixXd> dense;
  SparseFactor sparse;
};

Factorisation::~Factorisation() = default;

// Calls visit(sign, v) for sparse vectors v over the rows, such that H is the sum of sign * v v'.
template <class Visitor>
void Factorisation::for_each_outer_product(const NormalEquations& equations, Visitor visit) const {
  const Problem& problem = equations.problem_;
  const Evaluation& at = equations.at_;
  std::vector<std::uint32_t> row_of(problem.parameters());
  for (std::uint32_t row = 0; row < free_.size(); ++row) {
    row_of[free_[row]] = row;
    visit(1, std::array{Problem::Term{row, std::sqrt(equations.damping_[free_[row]])}});
  }
  std::vector<Problem::Term> entries;
  std::size_t size = 0;
  const auto make_room = [&](std::size_t most) {
    size = 0;
    if (entries.size() < most) entries.resize(most);
  };
  const auto put = [&](std::uint32_t parameter, double value) {
    if (equations.is_free_[parameter] != 0) entries[size++] = {row_of[parameter], value};
  };
  for (std::size_t cell = 0; cell < problem.cells(); ++cell) {
    make_room(2 * terms_in(problem, cell));
    const double level_sd = std::sqrt(at.level_variances[cell]);
    for (std::size_t k = problem.cell_start[cell]; k < problem.cell_start[cell + 1]; ++k) {
      const double root = std::sqrt(problem.weights[k]);
      const std::size_t first = size;
      for (const Problem::Term& term : problem.terms_of(k)) {
        put(Problem::offset_of(term.index), root * term.share);
        put(Problem::gain_of(term.index), root * term.share * equations.gain_slope(k, cell));
      }
      visit(1, Column(entries.data() + first, size - first));
      // What is left is the observation's part of the vector that the cell's level absorbs.
      for (std::size_t index = first; index < size; ++index) entries[index].share *= root * at.gains[k] * level_sd;
    }
    if (level_sd > 0) visit(-1, Column(entries.data(), size));
  }
  for (const Problem::Penalty& penalty : problem.penalties) {
    make_room(penalty.terms.size());
    for (const Problem::Term& term : penalty.terms) put(term.index, std::sqrt(penalty.weight) * term.share);
    visit(1, Column(entries.data(), size));
  }
}

bool Factorisation::factorise_dense(const NormalEquations& equations) {
  const std::size_t rows = free_.size();
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(rows));
  for_each_outer_product(equations, [&](double sign, Column column) {
    for (const Problem::Term& a : column) {
      double* entries = matrix.data() + a.index * rows;
      const double factor = sign * a.share;
      for (const Problem::Term& b : column) entries[b.index] += factor * b.share;
    }
  });
  return factor_->dense.compute(matrix).info() == Eigen::Success;
}

bool Factorisation::factorise_sparse(const NormalEquations& equations) {
  Columns added;
  Columns absorbed;
  for_each_outer_product(equations, [&](double sign, Column column) { (sign > 0 ? added : absorbed).add(column); });
  const auto rows = static_cast<Eigen::Index>(free_.size());
  const Sparse matrix = added.outer_products(rows) - absorbed.outer_products(rows);
  factor_->sparse.analyzePattern(matrix);
  if (factor_->sparse.work() > kMostWork) return false;
  factor_->sparse.factorize(matrix);
  return factor_->sparse.info() == Eigen::Success;
}

bool Factorisation::is_cheap(const NormalEquations& equations) {
  constexpr double kProductsPerTerm = 180;  // Thirty passes over the observations.
  const auto rows = static_cast<double>(std::ranges::count(equations.is_free_, 1));
  return rows <= kMostDenseRows && products_to_form(equations.problem_) + rows * rows * rows / 10 <
                                       kProductsPerTerm * static_cast<double>(equations.problem_.terms.size());
}

std::unique_ptr<Factorisation> Factorisation::of(const NormalEquations& equations) {
  if (products_to_form(equations.problem_) > kMostProducts) return nullptr;
  auto made = std::make_unique<Factorisation>();
  for (std::uint32_t index = 0; index < equations.is_free_.size(); ++index) {
    if (equations.is_free_[index] != 0) made->free_.push_back(index);
  }
  made->factor_ = std::make_unique<Factor>();
  const bool sound =
      made->free_.size() <= kMostDenseRows ? made->factorise_dense(equations) : made->factorise_sparse(equations);
  return sound ? std::move(made) : nullptr;
}

std::vector<double> Factorisation::solve(const std::vector<double>& right) const {
  Eigen::VectorXd rows(free_.size());
  for (Eigen::Index row = 0; row < rows.size(); ++row) rows[row] = right[free_[row]];
  if (free_.size() <= kMostDenseRows) {
    rows = factor_->dense.solve(rows);
  } else {
    rows = factor_->sparse.solve(Eigen::VectorXd(rows));
  }
  std::vector<double> solved(right.size());
  for (Eigen::Index row = 0; row < rows.size(); ++row) solved[free_[row]] = rows[row];
  return solved;
}

}  // namespace crowdcal
