#include "core/acoustic/algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include <cmath>

namespace crowdcal::acoustic {
namespace {

using Eigen::Matrix3d;
using Eigen::MatrixXd;
using Eigen::Vector3d;

Vector3d mean_of(std::span<const Vector3d> points) {
  Vector3d sum = Vector3d::Zero();
  for (const Vector3d& point : points) sum += point;
  return sum / std::max<double>(1, points.size());
}

Matrix3d covariance_of(std::span<const Vector3d> left, std::span<const Vector3d> right) {
  const Vector3d left_mean = mean_of(left);
  const Vector3d right_mean = mean_of(right);
  Matrix3d sum = Matrix3d::Zero();
  for (std::size_t i = 0; i < left.size(); ++i) sum += (left[i] - left_mean) * (right[i] - right_mean).transpose();
  return sum / std::max<double>(1, left.size());
}

// In M's eigenvectors the global minimum is u_i = b_i / (m_i - m_0 + t), for the one t >= 0 that makes |u| = 1.
// 1 / |u(t)| is concave and nearly straight, so Newton's method climbs to that root from below without overshoot.
// In two dimensions this is the least-cost root of the paper's quartic (8).
template <int kSize>
Eigen::Vector<double, kSize> solve_secular(const Eigen::Matrix<double, kSize, kSize>& m,
                                           const Eigen::Vector<double, kSize>& b) {
  using Array = Eigen::Array<double, kSize, 1>;
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix<double, kSize, kSize>> eigen;
  eigen.computeDirect(m);
  const Array gaps = eigen.eigenvalues().array() - eigen.eigenvalues()[0];
  const Array pull = eigen.eigenvectors().transpose() * b;
  double t = std::max((pull.abs() - gaps).maxCoeff(), 1e-100);
  Array u;
  for (int iteration = 0; iteration < 50; ++iteration) {
    const Array inverse = (gaps + t).inverse();
    u = pull * inverse;
    const double square = u.square().sum();
    if (square < 1 + 1e-12) break;
    t += (std::sqrt(square) - 1) * square / (u.square() * inverse).sum();
  }
  // If b has no part along the weakest axis, |u| stays short of 1 and that axis makes up the rest.
  const double rest = 1 - u.square().sum();
  if (rest > 1e-9) u[0] = std::copysign(std::sqrt(u[0] * u[0] + rest), u[0]);
  return (eigen.eigenvectors() * u.matrix()).normalized();
}

}  // namespace

Spectrum spectrum_of(const MatrixXd& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(symmetric);
  return {eigen.eigenvalues(), eigen.eigenvectors()};
}

MatrixXd inverse_root(const MatrixXd& symmetric) {
  const Eigen::LLT<MatrixXd> factor(symmetric);
  if (factor.info() != Eigen::Success) return {};
  MatrixXd root = MatrixXd::Identity(symmetric.rows(), symmetric.cols());
  factor.matrixL().solveInPlace(root);
  return root;
}

// Gram-Schmidt on the axes, with the block as the inner product. Eigen's LLT cannot skip a coordinate.
Eigen::Matrix4d inverse_root(const Eigen::Matrix4d& symmetric) {
  Eigen::Matrix4d axes = Eigen::Matrix4d::Zero();
  for (int i = 0; i < 4; ++i) {
    double pivot = symmetric(i, i);
    if (pivot == 0) continue;
    Eigen::Vector4d axis = Eigen::Vector4d::Unit(i);
    for (int j = 0; j < i; ++j) {
      const double overlap = axes.col(j).dot(symmetric.col(i));
      axis -= overlap * axes.col(j);
      pivot -= overlap * overlap;
    }
    if (pivot > 1e-13 * symmetric(i, i)) axes.col(i) = axis * (1 / std::sqrt(pivot));
  }
  return axes.transpose();
}

MatrixXd product(const MatrixXd& left, const MatrixXd& right) { return left * right; }

MatrixXd orthonormal(const MatrixXd& columns) {
  MatrixXd basis(columns.rows(), columns.cols());
  Eigen::Index found = 0;
  for (Eigen::Index column = 0; column < columns.cols(); ++column) {
    Eigen::VectorXd rest = columns.col(column);
    for (Eigen::Index earlier = 0; earlier < found; ++earlier)
      rest -= basis.col(earlier).dot(rest) * basis.col(earlier);
    if (rest.norm() > 1e-8 * columns.col(column).norm()) basis.col(found++) = rest.normalized();
  }
  return basis.leftCols(found);
}

Vector3d least_on_sphere(const Matrix3d& m, const Vector3d& b, int dimensions) {
  if (dimensions == 3) return solve_secular<3>(m, b);
  const Eigen::Vector2d u = solve_secular<2>(m.topLeftCorner<2, 2>(), b.head<2>());
  return {u.x(), u.y(), 0};
}

Shape shape_of(std::span<const Vector3d> points) {
  const Spectrum spectrum = spectrum_of(covariance_of(points, points));
  return {mean_of(points), spectrum.vectors, spectrum.values.cwiseMax(0).cwiseSqrt()};
}

Motion align(std::span<const Vector3d> from, std::span<const Vector3d> to) {
  const Eigen::JacobiSVD<Matrix3d> svd(covariance_of(to, from), Eigen::ComputeFullU | Eigen::ComputeFullV);
  const Matrix3d turn = svd.matrixU() * svd.matrixV().transpose();
  return {turn, mean_of(to) - turn * mean_of(from)};
}

}  // namespace crowdcal::acoustic
