#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "core/calibration/engine/problem.hpp"
#include "core/calibration/paper/matrix.hpp"
#include "core/field/pursuit.hpp"

namespace crowdcal {

// A point of the cost. The levels are not part of it, since they follow from the rest.
struct Estimate {
  std::vector<Line> lines;
  std::vector<Code> codes;  // For each scene. A scene whose code has no atoms is not held to the dictionary.
  double cost = kInfinity;
  bool converged = false;
};

// Holds some columns' mean offset and mean gain to a line (24).
struct MeanConstraint {
  std::vector<std::uint32_t> columns;
  Line target;
  double offset_weight = 0;
  double gain_weight = 0;
};

// What the sensors in one row make of its level.
struct SensedLevel {
  double level = kMissing;
  double information = 0;  // The sum of weight * gain^2; infinite where the level is known.
};

// The cost of the four methods,
//   sum_ij w_j (x_ij - o_j - g_j y_i)^2 + mu |mean(o, g) - datasheet|^2 + lambda sum_i (y_i - (D a)_i)^2,
// over o, g, y >= 0 with the known levels held. It leaves out the columns that have too few readings in company to
// tell a line, since those fit anything.
class Objective {
 public:
  Objective(const SensedMatrix& matrix, const Priors& priors);

  const SensedMatrix& matrix() const { return matrix_; }
  const Priors& priors() const { return priors_; }
  const Line& rough() const { return rough_; }
  double least_gain() const { return 1e-6 * rough_.gain; }
  bool takes_part(std::uint32_t column) const { return weights_[column] > 0; }
  // Whether the scene has more visited cells than its code has atoms. If not, the code says nothing.
  bool is_coded(std::size_t scene) const { return is_coded_[scene] != 0; }
  // The sensors that take part, and the reference.
  std::size_t witnesses(std::size_t row) const;
  double energy() const { return energy_; }  // The weighted sum of the squared readings.
  // A cost below this is rounding.
  double negligible_cost() const { return 1e-22 * energy_; }

  SensedLevel sense(std::size_t row, std::span<const Line> lines) const;
  std::vector<double> levels(const Estimate& estimate) const;

  // Moves the lines inside the bounds, and sets the cost to that of the readings alone.
  void assess(Estimate& estimate) const;
  // Lowers the cost over the lines and the weights of the codes' atoms, until a step gains less than this share of it.
  void descend(Estimate& estimate, std::span<const MeanConstraint> constraints, double tolerance, unsigned threads,
               const std::stop_token& stop) const;

 private:
  void leave_out_loners();
  Problem pose(const Estimate& estimate, std::span<const double> ceilings) const;
  std::vector<double> parameters_of(const Estimate& estimate) const;

  const SensedMatrix& matrix_;
  Priors priors_;
  Line rough_;
  std::vector<double> weights_;
  std::vector<char> is_coded_;
  double energy_ = 0;
};

// Adds a block whose nodes' offsets are plain linear unknowns, and returns its first node.
std::uint32_t add_linear_block(Problem& problem, std::uint32_t nodes);
// Adds the observation that the open cell's level equals the code's value, where the code's weights start at `node`.
void observe_code(Problem& problem, std::uint32_t node, const Code& code, std::span<const double> atoms, double weight);

}  // namespace crowdcal
