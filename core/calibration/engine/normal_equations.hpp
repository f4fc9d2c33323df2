#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/calibration/engine/block_diagonal.hpp"
#include "core/calibration/engine/formed_matrix.hpp"

namespace crowdcal {

class Factorisation;

// The Gauss-Newton system H step = descent of a problem at one point, with the cells' levels eliminated:
//   H = J' W J - sum over cells of u u' / (g' W g) + penalties,   u = J' W g over the cell's observations.
// Conjugate gradients need only H's product with a vector, which is one pass over the observations. They are
// preconditioned by H's own diagonal blocks and by its inverse along the slow directions. If they take more than a few
// passes and cells are small, H is formed. Where they are slow even then, as along a chain of sensors, a Cholesky
// factor takes over. A small problem takes the factor at once. For one thread at a time.
class NormalEquations {
 public:
  static constexpr double kLeastDamping = 1e-11;

  struct Options {
    double damping = kLeastDamping;  // The share of H's diagonal that is added to it.
    bool factorise = false;          // Go straight to the Cholesky factor.
    unsigned threads = 1;
    std::span<const std::uint32_t> held = {};  // Beside the problem's own. Only the constructor reads it.
    std::shared_ptr<const Pattern> pattern =
        {};  // From earlier equations of the problem that were formed. So will these be.
  };

  // A draw of what the data leaves open: error ~ N(0, H^-1).
  struct Draw {
    std::vector<double> error;
    // The part of each block's error that the other blocks cause. The rest has the covariance block_inverse().
    std::vector<double> inherited;
  };

  NormalEquations(const Problem& problem, std::span<const double> parameters, const Evaluation& at, Options options);
  NormalEquations(const NormalEquations&) = delete;
  NormalEquations& operator=(const NormalEquations&) = delete;
  ~NormalEquations();

  const std::vector<double>& descent() const { return descent_; }
  // Each block's covariance if all other blocks were known. It is too small for a block that several observations of
  // one cell share, since what the cell's level absorbs of them together is not counted.
  const BlockDiagonal& block_inverse() const& { return block_inverse_; }
  BlockDiagonal block_inverse() && { return std::move(block_inverse_); }
  bool factorised() const { return factor_ != nullptr; }
  const std::shared_ptr<const Pattern>& pattern() const { return options_.pattern; }

  // Takes the descent from the evaluation again, which has moved to `parameters`. H may stay that of the old point.
  void follow(std::span<const double> parameters);

  // Solves until the preconditioned residual has shrunk by `tolerance`.
  std::vector<double> step(double tolerance) const { return step(descent_, tolerance); }
  // For the descent at another point of a linear problem, whose H is the same.
  std::vector<double> step(const std::vector<double>& descent, double tolerance) const;
  // The count is rounded up to a whole batch. The draws are the same on every call.
  std::vector<Draw> draws(std::size_t count) const;

 private:
  friend class Factorisation;

  template <class Value, class Change>
  std::vector<Value> gather(Change change) const;
  template <class Value>
  void multiply(const std::vector<Value>& in, std::vector<Value>& out) const;
  template <class Lanes>
  void prepare_slow_directions() const;
  template <class Value>
  void precondition(const std::vector<Value>& in, std::vector<Value>& out) const;
  template <class Value>
  bool iterate(const std::vector<Value>& right, double tolerance, int iterations, std::vector<Value>& x) const;
  template <class Value>
  std::vector<Value> solve(const std::vector<Value>& right, double tolerance) const;
  BlockDiagonal diagonal_blocks(std::size_t first_cell, std::size_t last_cell) const;
  void add_diagonal_blocks();
  const FormedMatrix& formed() const;
  void form_if_it_pays() const;

  const Problem& problem_;
  const Evaluation& at_;
  mutable Options options_;
  std::vector<double> descent_;
  std::vector<double> damping_;
  std::vector<char> is_free_;
  BlockDiagonal block_inverse_;
  // Each of these is made when it is first needed.
  mutable std::optional<FormedMatrix> formed_;
  mutable bool has_directions_ = false;
  mutable std::vector<std::vector<double>> slow_directions_;  // Orthonormal under H.
  mutable bool factor_tried_ = false;
  mutable std::unique_ptr<Factorisation> factor_;
};

}  // namespace crowdcal
