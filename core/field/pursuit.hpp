#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace crowdcal {

// A field as a sum of a few atoms.
struct Code {
  std::vector<std::uint32_t> atoms;
  std::vector<double> weights;

  // `values` holds every atom's value at one place.
  double at(std::span<const double> values) const {
    double sum = 0;
    for (std::size_t k = 0; k < atoms.size(); ++k) sum += weights[k] * values[atoms[k]];
    return sum;
  }
};

// Sparse least squares: the few columns of a matrix A that best explain a target. It works on the columns of A'A that
// it needs, and keeps them from one target to the next.
class Pursuit {
 public:
  explicit Pursuit(std::size_t atoms) : atoms_(atoms), gram_(atoms), norms_(atoms) {}

  // All rows must come before the first code is asked for. A target's entries must be scaled as their rows were.
  void add_row(std::span<const double> values, double scale = 1);
  std::size_t rows() const { return matrix_.size() / atoms_; }

  // Orthogonal matching pursuit. It takes fewer than `count` atoms if those leave nothing to explain.
  Code match(std::span<const double> target, std::size_t count);
  // Overlapping atoms mislead matching pursuit. This starts it from each of the `breadth` best first atoms, and from
  // the atoms of `start`, then exchanges one atom at a time while that helps.
  Code search(std::span<const double> target, std::size_t count, std::size_t breadth, const Code& start = {});

 private:
  class Span;

  const std::vector<double>& gram_column(std::uint32_t atom);
  std::vector<double> correlate(std::span<const double> target) const;

  std::size_t atoms_;
  std::vector<double> matrix_;  // By row.
  std::vector<std::vector<double>> gram_;
  std::vector<double> norms_;  // Squared.
};

}  // namespace crowdcal
