#include "core/calibration/engine/factorisation.hpp"

#include <Eigen/Cholesky>
#include <Eigen/SparseCholesky>

#include <algorithm>

#include "core/calibration/engine/normal_equations.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

constexpr std::size_t kMostDenseRows = 300;
constexpr double kMostProducts = 2e8;  // To form the matrix.
constexpr double kMostWork = 4e9;      // To factorise it.

double products_to_form(const Problem& problem) {
  double products = 8 * Pattern::meetings_in(problem);
  for (const Problem::Penalty& penalty : problem.penalties) products += square(penalty.terms.size());
  return products;
}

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

// Calls add(row, column, value) for parts that add up to H's lower triangle.
template <class Add>
void Factorisation::for_each_part(const NormalEquations& equations, Add add) const {
  std::vector<int> row_of(equations.is_free_.size(), -1);
  for (int row = 0; row < std::ssize(free_); ++row) {
    row_of[free_[row]] = row;
    add(row, row, equations.damping_[free_[row]]);
  }
  // Of an M for which H is M + M'.
  const auto add_entry = [&](std::uint32_t a, std::uint32_t b, double value) {
    const auto [column, row] = std::minmax(row_of[a], row_of[b]);
    if (column >= 0) add(row, column, a == b ? 2 * value : value);
  };
  equations.formed().for_each_entry(add_entry);
  for (const Problem::Penalty& penalty : equations.problem_.penalties) {
    for (const Problem::Term& a : penalty.terms) {
      for (const Problem::Term& b : std::span(penalty.terms.data(), &a + 1))
        add_entry(a.index, b.index, penalty.weight * a.share * b.share / (&a == &b ? 2 : 1));
    }
  }
}

bool Factorisation::factorise_dense(const NormalEquations& equations) {
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(std::ssize(free_), std::ssize(free_));
  for_each_part(equations, [&](int row, int column, double value) { matrix(row, column) += value; });
  return factor_->dense.compute(matrix).info() == Eigen::Success;
}

bool Factorisation::factorise_sparse(const NormalEquations& equations) {
  std::vector<Eigen::Triplet<double>> parts;
  for_each_part(equations, [&](int row, int column, double value) { parts.emplace_back(row, column, value); });
  Sparse matrix(std::ssize(free_), std::ssize(free_));
  matrix.setFromTriplets(parts.begin(), parts.end());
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
