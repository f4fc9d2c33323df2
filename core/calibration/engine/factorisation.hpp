#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace crowdcal {

class NormalEquations;

// A Cholesky factor of the normal equations over their free parameters: dense when they are few, and else sparse.
class Factorisation {
 public:
  // Whether the factor costs less than conjugate gradients do when they converge well.
  static bool is_cheap(const NormalEquations& equations);
  // Null if the factor would be too large, or rounding has left the matrix indefinite.
  static std::unique_ptr<Factorisation> of(const NormalEquations& equations);
  ~Factorisation();

  std::vector<double> solve(const std::vector<double>& right) const;

 private:
  struct Factor;

  template <class Add>
  void for_each_part(const NormalEquations& equations, Add add) const;
  bool factorise_dense(const NormalEquations& equations);
  bool factorise_sparse(const NormalEquations& equations);

  std::vector<std::uint32_t> free_;  // The parameter of each row.
  std::unique_ptr<Factor> factor_;
};

}  // namespace crowdcal
