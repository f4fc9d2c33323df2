#include "core/calibration/engine/factorisation.hpp"

#include <Eigen/SparseCholesky>

#include "core/calibration/engine/normal_equations.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

using Matrix = Eigen::SparseMatrix<double>;
using Entries = std::vector<Eigen::Triplet<double>>;

constexpr double kMostProducts = 2e8;  // To form the matrix.
constexpr double kMostWork = 4e9;      // To factorise it.

// The sum of the outer products of sparse columns.
Matrix outer_products(const Entries& entries, std::size_t rows, std::size_t columns) {
  Matrix vectors(static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(columns));
  vectors.setFromTriplets(entries.begin(), entries.end());
  return vectors * Matrix(vectors.transpose());
}

}  // namespace

struct Factorisation::Factor : Eigen::SimplicialLLT<Matrix> {
  std::vector<char> is_free;

  // Known once the pattern has been analysed.
  double work() const { return m_nonZerosPerCol.cast<double>().squaredNorm(); }
};

Factorisation::~Factorisation() = default;

std::unique_ptr<Factorisation> Factorisation::of(const NormalEquations& equations) {
  const Problem& problem = equations.problem_;
  const Evaluation& at = equations.at_;
  double products = 0;
  for (std::size_t cell = 0; cell < problem.cells(); ++cell) {
    products +=
        square(2.0 * (problem.term_start[problem.cell_start[cell + 1]] - problem.term_start[problem.cell_start[cell]]));
  }
  for (const Problem::Penalty& penalty : problem.penalties) products += square(penalty.terms.size());
  if (products > kMostProducts) return nullptr;

  Entries added;     // A column for each observation, penalty and parameter.
  Entries absorbed;  // A column for each cell.
  const auto put = [&](Entries& entries, std::size_t parameter, std::size_t column, double value) {
    if (equations.is_free_[parameter] != 0 && value != 0) entries.emplace_back(parameter, column, value);
  };
  for (std::size_t cell = 0; cell < problem.cells(); ++cell) {
    for (std::size_t k = problem.cell_start[cell]; k < problem.cell_start[cell + 1]; ++k) {
      const double root = std::sqrt(problem.weights[k]);
      const double pull = problem.weights[k] * at.gains[k] * std::sqrt(at.level_variances[cell]);
      for (const Problem::Term& term : problem.terms_of(k)) {
        put(added, Problem::offset_of(term.index), k, root * term.share);
        put(added, Problem::gain_of(term.index), k, root * term.share * equations.gain_slopes_[k]);
        put(absorbed, Problem::offset_of(term.index), cell, pull * term.share);
        put(absorbed, Problem::gain_of(term.index), cell, pull * term.share * equations.gain_slopes_[k]);
      }
    }
  }
  std::size_t columns = problem.values.size();
  for (const Problem::Penalty& penalty : problem.penalties) {
    for (const Problem::Term& term : penalty.terms)
      put(added, term.index, columns, std::sqrt(penalty.weight) * term.share);
    ++columns;
  }
  for (std::size_t index = 0; index < problem.parameters(); ++index) {
    added.emplace_back(index, columns++, equations.is_free_[index] != 0 ? std::sqrt(equations.damping_[index]) : 1);
  }
  const Matrix matrix = outer_products(added, problem.parameters(), columns) -
                        outer_products(absorbed, problem.parameters(), problem.cells());

  auto factorisation = std::make_unique<Factorisation>();
  Factor& factor = *(factorisation->factor_ = std::make_unique<Factor>());
  factor.is_free = equations.is_free_;
  factor.analyzePattern(matrix);
  if (factor.work() > kMostWork) return nullptr;
  factor.factorize(matrix);
  return factor.info() == Eigen::Success ? std::move(factorisation) : nullptr;
}

std::vector<double> Factorisation::solve(std::vector<double> right) const {
  for (std::size_t index = 0; index < right.size(); ++index) right[index] *= factor_->is_free[index];
  Eigen::Map<Eigen::VectorXd> vector(right.data(), static_cast<Eigen::Index>(right.size()));
  vector = factor_->solve(Eigen::VectorXd(vector));
  return right;
}

}  // namespace crowdcal
