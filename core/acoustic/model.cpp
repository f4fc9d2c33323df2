#include "core/acoustic/model.hpp"

#include <Eigen/Geometry>

#include <algorithm>

namespace crowdcal::acoustic {

std::vector<std::size_t> Problem::counts() const {
  std::vector<std::size_t> found(microphones);
  for (const Entry& entry : entries) ++found[entry.microphone];
  return found;
}

std::vector<std::size_t> Problem::active() const {
  const std::vector<std::size_t> heard_by = counts();
  std::vector<std::size_t> found;
  for (std::size_t microphone = 0; microphone < microphones; ++microphone) {
    if (heard_by[microphone] > 0) found.push_back(microphone);
  }
  return found;
}

Source Source::at(const Vector3d& position) {
  const double w = 1 / std::sqrt(1 + position.squaredNorm());
  return {position * w, w};
}

Chart::Chart(const Source& source, int dimensions, Freedom freedom)
    : source_(source), is_curved_(freedom == Freedom::kPosition || source.w != 0) {
  if (freedom == Freedom::kOffset) return;
  const double length = source.v.norm();
  const Vector3d outward = length > 0 ? Vector3d(source.v / length) : Vector3d::UnitX();
  across_ = dimensions == 2 ? Vector3d(-outward.y(), outward.x(), 0) : outward.unitOrthogonal();
  if (dimensions == 3) up_ = outward.cross(across_);
  if (freedom == Freedom::kDirection) return;
  inward_ = -source.w * outward;
  inward_w_ = length;
}

Source Chart::moved(const Vector4d& step) const {
  const Vector3d v = source_.v + step[1] * across_ + step[2] * up_ + step[3] * inward_;
  const double w = std::max(0.0, source_.w + step[3] * inward_w_);
  const double shrink = 1 / std::sqrt(v.squaredNorm() + w * w);
  return {v * shrink, w * shrink, source_.offset + step[0]};
}

std::vector<Vector3d> Fit::positions(std::span<const std::size_t> chosen) const {
  std::vector<Vector3d> found;
  found.reserve(chosen.size());
  for (const std::size_t microphone : chosen) found.push_back(position(microphone));
  return found;
}

double cost(std::span<const Entry> heard, const Source& source, const Microphones& microphones, Loss loss) {
  double sum = 0;
  for (const Entry& entry : heard) {
    const double miss = residual(entry, source, microphones[entry.microphone]);
    sum += loss.cost(entry.weight * miss * miss);
  }
  return sum;
}

double cost(const Problem& problem, const Fit& fit, Loss loss) {
  double sum = 0;
  for (std::size_t event = 0; event < problem.events(); ++event) {
    sum += cost(problem.heard(event), fit.sources[event], fit.microphones, loss);
  }
  return sum;
}

std::size_t source_unknowns(const Problem& problem, Freedom freedom) {
  return problem.dimensions + (freedom == Freedom::kPosition ? 1 : 0);
}

std::size_t microphone_unknowns(const Problem& problem) { return problem.dimensions + (problem.free_clocks ? 1 : 0); }

double redundancy(const Problem& problem, Freedom freedom) {
  double spare = 0;
  for (std::size_t event = 0; event < problem.events(); ++event) {
    spare += problem.heard(event).size() - std::min(problem.heard(event).size(), source_unknowns(problem, freedom));
  }
  int frame = problem.dimensions;  // Each pinned microphone takes up this many of the frame's freedoms, then one less.
  for (const std::size_t microphone : problem.active()) {
    spare -= microphone_unknowns(problem);
    if (!problem.pinned[microphone]) continue;
    spare += problem.dimensions;
    frame = std::max(0, frame - 1);
  }
  return spare + frame * (frame + 1) / 2.0 + (problem.free_clocks ? 1 : 0);
}

Vector3d random_point(int dimensions, Random& random) {
  Vector3d point = Vector3d::Zero();
  const double reach = std::sqrt(3.0 / dimensions);
  for (int axis = 0; axis < dimensions; ++axis) point[axis] = random.uniform(-reach, reach);
  return point;
}

Fit random_start(const Problem& problem, Random& random) {
  Fit fit{Microphones(problem.microphones, Vector4d::Zero()), std::vector<Source>(problem.events())};
  for (Vector4d& microphone : fit.microphones) microphone.head<3>() = random_point(problem.dimensions, random);
  return fit;
}

}  // namespace crowdcal::acoustic
