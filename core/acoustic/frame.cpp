#include "core/acoustic/frame.hpp"

#include <algorithm>
#include <utility>

#include "core/acoustic/refine.hpp"

namespace crowdcal::acoustic {
namespace {

// Anchors thinner than this share of their width are flat: a slip of the tape could turn them over.
constexpr double kLeastSpread = 0.01;

// Of the candidates' parts outside the span that `projector` projects on, the direction of the first that is nearly
// as long as any. The share is no round number, so that the microphones of a regular array do not sit on the edge.
Vector3d first_well_outside(const Matrix3d& projector, std::vector<Vector3d> candidates) {
  constexpr double kShare = 0.29;
  double longest = 0;
  for (Vector3d& candidate : candidates) {
    candidate -= projector * candidate;
    longest = std::max(longest, candidate.norm());
  }
  const auto found =
      std::ranges::find_if(candidates, [&](const Vector3d& part) { return part.norm() > kShare * longest; });
  return found == candidates.end() ? Vector3d::Zero() : found->normalized();
}

std::vector<Anchor> heard_anchors(const Problem& problem, std::vector<Anchor> anchors) {
  const std::vector<std::size_t> counts = problem.counts();
  std::erase_if(anchors, [&](const Anchor& anchor) { return counts[anchor.microphone] == 0; });
  return anchors;
}

}  // namespace

Frame frame_of(const Problem& problem, const Fit& fit, const std::vector<Anchor>& anchors) {
  const std::vector<std::size_t> active = problem.active();
  std::vector<Anchor> used = heard_anchors(problem, anchors);
  if (used.empty()) used.push_back({active.front(), Vector3d::Zero()});
  std::vector<Vector3d> fitted;
  std::vector<Vector3d> known;
  for (const Anchor& anchor : used) {
    fitted.push_back(fit.position(anchor.microphone));
    known.push_back(anchor.position);
  }
  const Motion best = align(fitted, known);
  Frame frame{.anchors = shape_of(fitted)};
  double largest = 0;
  for (std::size_t i = 0; i < used.size(); ++i) {
    const double miss = (best(fitted[i]) - known[i]).norm();
    frame.misfit = std::hypot(frame.misfit, miss / std::sqrt(used.size()));
    if (miss > largest) frame.worst = used[i].microphone;
    largest = std::max(largest, miss);
  }

  // The anchors fix the axes along which they spread.
  const Shape target = shape_of(known);
  Matrix3d& turn = frame.motion.turn;
  turn.setZero();
  frame.open_axes = problem.dimensions;
  for (int axis = 3 - problem.dimensions; axis < 3; ++axis) {
    if (target.extents[axis] <= std::max(kLeastSpread * target.radius(), 1e-12)) continue;
    turn += target.axes.col(axis) * (target.axes.col(axis).transpose() * best.turn);
    --frame.open_axes;
  }
  std::vector<Vector3d> offsets = fit.positions(active);
  for (Vector3d& offset : offsets) offset -= frame.anchors.centre;
  std::vector<Vector3d> axes = {Vector3d::UnitX(), Vector3d::UnitY(), Vector3d::UnitZ()};
  axes.resize(problem.dimensions);
  for (const Vector3d& axis : axes) offsets.emplace_back(1e-9 * axis);  // For an array that is exactly flat.
  for (int axis = 0; axis < frame.open_axes; ++axis) {
    const Vector3d to = first_well_outside(turn * turn.transpose(), axes);
    turn += to * first_well_outside(turn.transpose() * turn, offsets).transpose();
  }
  frame.motion.shift = target.centre - turn * frame.anchors.centre;
  return frame;
}

void pin_anchors(Problem& problem, Solution& solution, const std::vector<Anchor>& anchors) {
  const std::vector<Anchor> used = heard_anchors(problem, anchors);
  if (used.empty()) return;
  const Frame frame = frame_of(problem, solution.fit, used);
  Problem pinned = problem;
  Fit fit = solution.fit;
  for (const Anchor& anchor : used) {
    pinned.pinned[anchor.microphone] = true;
    fit.microphones[anchor.microphone].head<3>() = frame.motion.undo(anchor.position);
  }
  const Loss loss = std::exchange(
      fit.loss,
      {frame.misfit > fit.loss.scale && !fit.is_near() ? kInfinity : std::max(fit.loss.scale, 3 * frame.misfit)});
  refine(pinned, fit, kThorough);
  fit.loss = loss;
  const double rise = refine(pinned, fit, kThorough) - cost(problem, solution.fit, loss);

  const Noise noise = inlier_noise(problem, solution.fit);
  const double constraints = redundancy(pinned, fit.freedom) - redundancy(problem, fit.freedom);
  if (!(rise <= (10 + 3 * constraints) * std::pow(noise.sd * student_factor(noise.redundancy), 2))) return;
  // A rival stays one only if it too has the anchors' shape, within what the noise allows.
  std::erase_if(solution.rivals, [&](const Microphones& rival) {
    return std::ssize(used) > problem.dimensions || frame_of(problem, Fit{rival}, used).misfit > 3 * noise.sd;
  });
  problem = std::move(pinned);
  solution.fit = std::move(fit);
}

}  // namespace crowdcal::acoustic
