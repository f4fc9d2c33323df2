#pragma once

#include <cstdint>
#include <vector>

#include "core/calibration/paper/matrix.hpp"
#include "core/field/pursuit.hpp"

namespace crowdcal {

// The paper's own solver for its four methods: the multiplicative rules (19), (20), (26), (27) and (34), over the
// observed entries only. It is slow and obvious, and is kept to check the engine against.
class MultiplicativeRules {
 public:
  // Starts from random lines around the datasheet's, and from random levels. The matrix must outlive it.
  MultiplicativeRules(const SensedMatrix& matrix, const Priors& priors, std::uint64_t seed);

  void iterate(std::size_t count);
  const Factors& factors() const { return factors_; }

 private:
  // One column's weighted sums over its entries.
  struct Sums {
    double one = 0;
    double x = 0;
    double y = 0;
    double xy = 0;
    double yy = 0;
  };

  void update_codes();
  void update_levels();
  void update_lines();

  const SensedMatrix& matrix_;
  Priors priors_;
  Factors factors_;
  std::vector<Sums> sums_;
  std::vector<Pursuit> pursuits_;  // For each scene, with a dictionary.
  std::vector<double> coded_;      // For each row, D a; missing without a dictionary.
};

}  // namespace crowdcal
