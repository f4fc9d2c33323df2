#pragma once

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

// The decompositions that the microphone solver needs, compiled once.
namespace crowdcal::acoustic {

struct Spectrum {
  Eigen::VectorXd values;  // Ascending.
  Eigen::MatrixXd vectors;
};

Spectrum spectrum_of(const Eigen::MatrixXd& symmetric);
// The inverse of the Cholesky factor, R, so that R' R is the matrix's inverse. Only the lower half is read.
// It is empty unless the matrix is positive definite.
Eigen::MatrixXd inverse_root(const Eigen::MatrixXd& symmetric);
// The same for a block, in which a coordinate without information gets a zero row.
Eigen::Matrix4d inverse_root(const Eigen::Matrix4d& symmetric);
Eigen::MatrixXd product(const Eigen::MatrixXd& left, const Eigen::MatrixXd& right);
// An orthonormal basis of the columns' span.
Eigen::MatrixXd orthonormal(const Eigen::MatrixXd& columns);

// The unit vector u that makes u' M u - 2 b.u least, among those of the first `dimensions` axes.
Eigen::Vector3d least_on_sphere(const Eigen::Matrix3d& m, const Eigen::Vector3d& b, int dimensions);

// The principal axes of a set of points, thinnest first, and the root mean square extent along each.
struct Shape {
  Eigen::Vector3d centre;
  Eigen::Matrix3d axes;
  Eigen::Vector3d extents;

  double radius() const { return extents.norm(); }
  double thickness(int dimensions) const { return extents[3 - dimensions]; }
};

Shape shape_of(std::span<const Eigen::Vector3d> points);

// A rotation or reflection, and a shift.
struct Motion {
  Eigen::Matrix3d turn = Eigen::Matrix3d::Identity();
  Eigen::Vector3d shift = Eigen::Vector3d::Zero();

  Eigen::Vector3d operator()(const Eigen::Vector3d& point) const { return turn * point + shift; }
  Eigen::Vector3d undo(const Eigen::Vector3d& point) const { return turn.transpose() * (point - shift); }
};

// The motion that brings the first points closest to the second.
Motion align(std::span<const Eigen::Vector3d> from, std::span<const Eigen::Vector3d> to);

template <class T>
T quantile(std::vector<T> values, double share) {
  if (values.empty()) return T{};
  const auto chosen = values.begin() + std::lround(share * (values.size() - 1));
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

}  // namespace crowdcal::acoustic
