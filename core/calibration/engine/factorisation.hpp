#pragma once

#include <memory>
#include <vector>

namespace crowdcal {

class NormalEquations;

// A sparse Cholesky factor of the normal equations.
class Factorisation {
 public:
  // Null if the factor would be too large, or rounding has left the matrix indefinite.
  static std::unique_ptr<Factorisation> of(const NormalEquations& equations);
  ~Factorisation();

  std::vector<double> solve(std::vector<double> right) const;

 private:
  struct Factor;

  std::unique_ptr<Factor> factor_;
};

}  // namespace crowdcal
