#include "core/acoustic/normal_equations.hpp"

#include <algorithm>

#include "core/acoustic/algebra.hpp"

namespace crowdcal::acoustic {
namespace {

// Sources are damped far less than microphones, so that they follow them as in variable projection.
constexpr double kSourceDamping = 0.03;
constexpr int kMaxProducts = 200;

}  // namespace

NormalEquations::NormalEquations(const Problem& problem)
    : problem_(problem),
      rows_(problem.entries.size()),
      events_(problem.events()),
      blocks_(problem.microphones),
      damping_(problem.microphones),
      remainder_(4, problem.microphones),
      change_(4, problem.microphones),
      heading_(4, problem.microphones),
      scratch_(4, problem.microphones) {
  free_.reserve(problem.microphones);
  for (const bool is_pinned : problem.pinned) {
    const double moves = is_pinned ? 0 : 1;
    free_.emplace_back(moves, moves, problem.dimensions == 3 ? moves : 0, problem.free_clocks ? 1 : 0);
  }
  charts_.reserve(problem.events());
}

void NormalEquations::linearise(const Fit& fit, Freedom freedom, double damping) {
  std::ranges::fill(blocks_, Matrix4d::Zero());
  std::ranges::fill(damping_, 0);
  remainder_.setZero();
  charts_.clear();
  for (std::size_t k = 0; k < problem_.events(); ++k) {
    const Chart& chart = charts_.emplace_back(fit.sources[k], problem_.dimensions, freedom);
    Matrix4d information = Matrix4d::Zero();
    Vector4d gradient = Vector4d::Zero();
    for (std::size_t i = problem_.starts[k]; i < problem_.starts[k + 1]; ++i) {
      const Entry& entry = problem_.entries[i];
      const Slope slope = chart.slope(entry, fit.microphones[entry.microphone]);
      const double weight = entry.weight * fit.loss.weight(entry.weight * slope.residual * slope.residual);
      const double root = std::sqrt(weight);
      const Slope& row = rows_[i] = {
          root * slope.residual, root * slope.microphone.cwiseProduct(free_[entry.microphone]), root * slope.source};
      information.noalias() += row.source * row.source.transpose();
      gradient += row.residual * row.source;
      damping_[entry.microphone] += damping * weight;
    }
    for (int axis = 1; axis < 4; ++axis) {
      if (information(axis, axis) > 0) information(axis, axis) += kSourceDamping * damping * information(0, 0);
    }
    Event& event = events_[k];
    event.root = inverse_root(information);
    event.pull = event.root * gradient;
    if (damping > 0 && fit.sources[k].w == 0 && event.pull[3] < 0) {  // It is at infinity and would go beyond.
      event.root.row(3).setZero();
      event.pull[3] = 0;
    }
    for (std::size_t i = problem_.starts[k]; i < problem_.starts[k + 1]; ++i) {
      Slope& row = rows_[i];
      const std::size_t microphone = problem_.entries[i].microphone;
      row.source = event.root * row.source;
      remainder_.col(microphone) += (row.residual - row.source.dot(event.pull)) * row.microphone;
      blocks_[microphone].noalias() += ((1 - row.source.squaredNorm()) * row.microphone) * row.microphone.transpose();
    }
  }
}

Vector4d NormalEquations::through_source(std::size_t event, const Eigen::Matrix4Xd& change) const {
  Vector4d sum = Vector4d::Zero();
  for (std::size_t i = problem_.starts[event]; i < problem_.starts[event + 1]; ++i) {
    sum += rows_[i].microphone.dot(change.col(problem_.entries[i].microphone)) * rows_[i].source;
  }
  return sum;
}

void NormalEquations::multiply(const Eigen::Matrix4Xd& change, Eigen::Matrix4Xd& result) const {
  for (std::size_t n = 0; n < problem_.microphones; ++n) result.col(n) = damping_[n] * change.col(n);
  for (std::size_t k = 0; k < problem_.events(); ++k) {
    const Vector4d absorbed = through_source(k, change);
    for (std::size_t i = problem_.starts[k]; i < problem_.starts[k + 1]; ++i) {
      const Slope& row = rows_[i];
      const std::size_t n = problem_.entries[i].microphone;
      result.col(n) += (row.microphone.dot(change.col(n)) - row.source.dot(absorbed)) * row.microphone;
    }
  }
}

void NormalEquations::solve(double tolerance) {
  for (std::size_t n = 0; n < problem_.microphones; ++n) {
    blocks_[n].diagonal() += damping_[n] * free_[n];
    const Matrix4d root = inverse_root(blocks_[n]);
    blocks_[n].noalias() = root.transpose() * root;
  }
  change_.setZero();
  heading_.setZero();
  double goal = 0;
  double previous = kInfinity;
  for (int products = 0; products < kMaxProducts; ++products) {
    for (std::size_t n = 0; n < problem_.microphones; ++n) scratch_.col(n).noalias() = blocks_[n] * remainder_.col(n);
    const double size = scratch_.cwiseProduct(remainder_).sum();
    if (products == 0) goal = tolerance * tolerance * size;
    if (!(size > goal)) return;
    heading_ = scratch_ + size / previous * heading_;
    previous = size;
    multiply(heading_, scratch_);
    const double curvature = heading_.cwiseProduct(scratch_).sum();
    if (!(curvature > 0)) return;
    change_ += size / curvature * heading_;
    remainder_ -= size / curvature * scratch_;
  }
}

void NormalEquations::step(Fit& fit, double tolerance) {
  solve(tolerance);
  for (std::size_t n = 0; n < problem_.microphones; ++n) fit.microphones[n] += change_.col(n);
  for (std::size_t k = 0; k < problem_.events(); ++k) {
    fit.sources[k] = charts_[k].moved(events_[k].root.transpose() * (events_[k].pull - through_source(k, change_)));
  }
}

Eigen::MatrixXd NormalEquations::dense() const {
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(4 * problem_.microphones, 4 * problem_.microphones);
  for (std::size_t k = 0; k < problem_.events(); ++k) {
    for (std::size_t j = problem_.starts[k]; j < problem_.starts[k + 1]; ++j) {
      const Slope column = rows_[j];
      for (std::size_t i = j; i < problem_.starts[k + 1]; ++i) {
        const Vector4d scaled = ((i == j ? 1 : 0) - rows_[i].source.dot(column.source)) * rows_[i].microphone;
        matrix.block<4, 4>(4 * problem_.entries[i].microphone, 4 * problem_.entries[j].microphone).noalias() +=
            scaled * column.microphone.transpose();
      }
    }
  }
  return matrix;
}

}  // namespace crowdcal::acoustic
