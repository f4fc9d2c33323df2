#pragma once

#include <vector>

#include "core/acoustic/model.hpp"

namespace crowdcal::acoustic {

// The linearised, reweighted problem with the sources eliminated. Entry i has derivatives g_i by its microphone and
// e_i by its source. With R' R the inverse of the event's sum of e e', and q_i = R e_i, what remains for the
// microphones is G' (I - Q Q') G. A product with it is two passes over the entries, so solving never forms it.
class NormalEquations {
 public:
  explicit NormalEquations(const Problem& problem);

  // `damping` is Levenberg's, as a share of each block's weight.
  void linearise(const Fit& fit, Freedom freedom, double damping);
  // Takes the Gauss-Newton step from the fit last linearised, solved by conjugate gradients to a relative tolerance.
  void step(Fit& fit, double tolerance);

  // The lower half of the microphones' matrix, with four rows for each.
  Eigen::MatrixXd dense() const;
  // The share of an entry's own error that its source takes up.
  double leverage(std::size_t entry) const { return rows_[entry].source.squaredNorm(); }
  // R: with unit noise and the microphones held, the source's coordinates have covariance R' R.
  const Matrix4d& source_root(std::size_t event) const { return events_[event].root; }
  const Chart& chart(std::size_t event) const { return charts_[event]; }

 private:
  struct Event {
    Matrix4d root;
    Vector4d pull;  // Q' r
  };

  Vector4d through_source(std::size_t event, const Eigen::Matrix4Xd& change) const;
  void multiply(const Eigen::Matrix4Xd& change, Eigen::Matrix4Xd& result) const;
  void solve(double tolerance);

  const Problem& problem_;
  std::vector<Vector4d> free_;  // 1 for each coordinate of a microphone that may change, else 0.
  std::vector<Slope> rows_;
  std::vector<Event> events_;
  std::vector<Chart> charts_;
  std::vector<Matrix4d> blocks_;
  std::vector<double> damping_;
  Eigen::Matrix4Xd remainder_, change_, heading_, scratch_;
};

}  // namespace crowdcal::acoustic
