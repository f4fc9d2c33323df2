#include "core/acoustic/uncertainty.hpp"

#include <Eigen/Geometry>

#include <algorithm>

#include "core/acoustic/algebra.hpp"
#include "core/acoustic/normal_equations.hpp"

namespace crowdcal::acoustic {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Indices = std::vector<Eigen::Index>;

constexpr int kSuspectModes = 12;
constexpr double kLargestJolt = 0.3;  // A source's move beyond which the model is far from linear.

// The rows of the dense matrix that stand for an unknown.
Indices unknowns_of(const Problem& problem) {
  Indices rows;
  for (const std::size_t n : problem.active()) {
    for (int axis = 0; axis < problem.dimensions && !problem.pinned[n]; ++axis) rows.push_back(4 * n + axis);
    if (problem.free_clocks) rows.push_back(4 * n + 3);
  }
  return rows;
}

// The changes that no data can see: those shifts and turns that move no pinned microphone, and a common clock offset.
MatrixXd frame_modes(const Problem& problem, const Fit& fit, const Indices& unknowns) {
  MatrixXd modes = MatrixXd::Zero(4 * problem.microphones, 7);
  Indices pinned_rows;
  for (const std::size_t n : problem.active()) {
    for (int axis = 0; axis < 3; ++axis) {
      if (axis < problem.dimensions) modes(4 * n + axis, axis) = 1;
      if (axis == 2 || problem.dimensions == 3) {
        modes.block<3, 1>(4 * n, 3 + axis) = Vector3d::Unit(axis).cross(fit.position(n));
      }
      if (problem.pinned[n]) pinned_rows.push_back(4 * n + axis);
    }
    modes(4 * n + 3, 6) = 1;
  }
  if (!pinned_rows.empty()) {
    const MatrixXd held = modes(pinned_rows, Eigen::all);
    const Spectrum spectrum = spectrum_of(product(held.transpose(), held));
    modes = product(modes, spectrum.vectors.leftCols((spectrum.values.array() < 1e-10).count()));
    modes = (modes.array().abs() < 1e-12).select(0, modes);
  }
  return orthonormal(modes(unknowns, Eigen::all));
}

MatrixXd information_of(const NormalEquations& equations, const Indices& unknowns) {
  const MatrixXd lower = equations.dense()(unknowns, unknowns);
  return lower.selfadjointView<Eigen::Lower>();
}

// The mean information once each source is jolted by as much as it is uncertain, one way and then the other.
MatrixXd jolted_information(const Problem& problem, const Fit& fit, const NormalEquations& fitted, double noise,
                            const Indices& unknowns) {
  // The weights stay as they were: a jolt must not make outliers.
  Problem weighed = problem;
  std::size_t index = 0;
  for_each_residual(problem, fit, [&](std::size_t, const Entry& entry, double miss) {
    weighed.entries[index++].weight *= fit.loss.weight(entry.weight * miss * miss);
  });
  NormalEquations equations(weighed);
  Fit jolted{fit.microphones, fit.sources, fit.freedom};
  MatrixXd sum = MatrixXd::Zero(unknowns.size(), unknowns.size());
  for (const double sign : {1, -1}) {
    Random random(1);
    for (std::size_t event = 0; event < problem.events(); ++event) {
      Vector4d draw;
      for (double& part : draw) part = random.chance(0.5) ? sign * noise : -sign * noise;
      const Vector4d jolt = fitted.source_root(event).transpose() * draw;
      jolted.sources[event] = fitted.chart(event).moved(jolt / std::max(1.0, jolt.tail<3>().norm() / kLargestJolt));
    }
    equations.linearise(jolted, fit.freedom, 0);
    sum += information_of(equations, unknowns);
  }
  return sum / 2;
}

// The largest eigenvalues of R A R' and their vectors, by subspace iteration.
Spectrum leading_modes(const MatrixXd& root, const MatrixXd& matrix) {
  const MatrixXd transposed = root.transpose();
  const auto apply = [&](const MatrixXd& basis) { return product(root, product(matrix, product(transposed, basis))); };
  MatrixXd basis = MatrixXd::Identity(root.rows(), std::min<Eigen::Index>(root.rows(), kSuspectModes));
  if (basis.cols() < basis.rows()) {
    Random random(1);
    for (double& part : basis.reshaped()) part = random.uniform(-1, 1);
    for (int iteration = 0; iteration < 4; ++iteration) basis = orthonormal(apply(basis));
  }
  const Spectrum within = spectrum_of(product(basis.transpose(), apply(basis)));
  return {within.values, product(basis, within.vectors)};
}

// Gauss-Newton's information takes the noise in the fitted sources for variety among them. Claps from only three
// places then seem to come from hundreds, and to fix an array that they do not. Adding that much noise once more
// shows the false share b of the information along each mode, whose error is really 1 / (1 - b) times larger.
// Returns each unknown's variance for unit noise.
VectorXd variances_of(const MatrixXd& information, const MatrixXd& false_information, const MatrixXd& frame,
                      double noise) {
  const double typical = information.diagonal().mean();
  MatrixXd held = information + typical * product(frame, frame.transpose());
  held.diagonal().array() += 1e-13 * typical;
  const MatrixXd root = inverse_root(held);
  if (root.size() == 0 || !root.allFinite()) return VectorXd::Constant(information.rows(), kInfinity);

  VectorXd variances = root.colwise().squaredNorm().transpose() - frame.rowwise().squaredNorm() / typical;
  // What only the ridge holds is undetermined, however exact the times are.
  variances = (variances.array() * typical > 1e9).select(variances / (noise * noise), variances);
  const Spectrum falsity = leading_modes(root, false_information);
  const MatrixXd modes = product(root.transpose(), falsity.vectors);
  for (Eigen::Index mode = 0; mode < modes.cols(); ++mode) {
    const double share = std::max(0.0, falsity.values[mode]);
    const double real = std::clamp(3.5 - 7 * share, 0.02, std::max(0.02, 1 - share));  // The share is itself uncertain.
    variances += (1 / (real * real) - 1) * modes.col(mode).cwiseAbs2();
  }
  return variances;
}

// Whether a microphone's own entries would leave it undetermined even if all the others were known.
std::vector<bool> find_loose(const Problem& problem, const Indices& unknowns, const MatrixXd& information,
                             const MatrixXd& false_information) {
  std::vector<bool> loose(problem.microphones);
  for (Eigen::Index first = 0, size = 0; first < information.rows(); first += size) {
    const Eigen::Index n = unknowns[first] / 4;
    size = std::ranges::lower_bound(unknowns, 4 * n + 4) - unknowns.begin() - first;
    const MatrixXd real = (information - 3 * false_information).block(first, first, size, size);
    loose[n] = spectrum_of(real).values[0] < 1e-9;
  }
  return loose;
}

// Sounds within about ten degrees of one direction fix the array only through second-order terms. Its errors are then
// far from linear, and in simulations up to twice what the information says.
double narrowness_factor(const Problem& problem, const Fit& fit) {
  constexpr double kNarrowCosine = 0.985;
  const Vector3d centre = shape_of(fit.positions(problem.active())).centre;
  Vector3d sum = Vector3d::Zero();
  double events = 0;
  for (std::size_t event = 0; event < problem.events(); ++event) {
    if (problem.heard(event).empty()) continue;
    sum += fit.sources[event].direction_from(centre);
    ++events;
  }
  return sum.norm() > kNarrowCosine * events ? 2 : 1;
}

// How far each microphone is from its place in another answer, once the two are aligned.
std::vector<double> distances_to(const Problem& problem, const Fit& fit, const Microphones& other) {
  const std::vector<std::size_t> active = problem.active();
  const Motion motion = align(Fit{other}.positions(active), fit.positions(active));
  std::vector<double> distances(problem.microphones);
  for (const std::size_t n : active) distances[n] = (motion(other[n].head<3>()) - fit.position(n)).norm();
  return distances;
}

}  // namespace

double repetition_factor(const Problem& problem, const Fit& fit) {
  constexpr std::size_t kProbes = 200;
  const auto clipped = [&](std::size_t event, const Entry& entry) {
    const double miss =
        std::sqrt(entry.weight) * residual(entry, fit.sources[event], fit.microphones[entry.microphone]);
    return miss * fit.loss.weight(miss * miss);
  };
  double products = 0;
  double squares = 1e-100;
  double pairs = 0;
  for (std::size_t event = 0; event < problem.events(); event += 1 + problem.events() / kProbes) {
    std::pair nearest(kInfinity, event);
    for (std::size_t other = 0; other < problem.events(); ++other) {
      if (other == event || problem.heard(other).empty()) continue;
      nearest = std::min(nearest, {(fit.sources[other].v - fit.sources[event].v).squaredNorm(), other});
    }
    const std::span<const Entry> theirs = problem.heard(nearest.second);
    for (const Entry& entry : problem.heard(event)) {
      const auto match = std::ranges::lower_bound(theirs, entry.microphone, {}, &Entry::microphone);
      if (match == theirs.end() || match->microphone != entry.microphone) continue;
      const double one = clipped(event, entry);
      const double other = clipped(nearest.second, *match);
      products += one * other;
      squares += (one * one + other * other) / 2;
      ++pairs;
    }
  }
  // Few residuals show some correlation by chance.
  const double chance =
      3 / std::sqrt(1 + pairs * std::max(0.0, redundancy(problem, fit.freedom)) / problem.entries.size());
  const double correlation = products / squares > chance ? std::min(products / squares, 0.98) : 0;
  return (1 + correlation) / (1 - correlation);
}

PositionErrors position_errors(const Problem& problem, const Solution& solution, double noise) {
  const Fit& fit = solution.fit;
  std::vector<double> errors(problem.microphones);
  const Indices unknowns = unknowns_of(problem);
  if (unknowns.empty()) return {errors, std::vector<bool>(problem.microphones)};
  NormalEquations equations(problem);
  equations.linearise(fit, fit.freedom, 0);
  const MatrixXd information = information_of(equations, unknowns);
  const MatrixXd false_information = jolted_information(problem, fit, equations, noise, unknowns) - information;
  const VectorXd variances = variances_of(information, false_information, frame_modes(problem, fit, unknowns), noise) *
                             repetition_factor(problem, fit);
  for (std::size_t i = 0; i < unknowns.size(); ++i) {
    if (unknowns[i] % 4 < 3) errors[unknowns[i] / 4] += variances[i];
  }
  const double widening = narrowness_factor(problem, fit);
  for (double& error : errors) error = widening * noise * std::sqrt(std::max(0.0, error));

  // Another answer that fits as well, beyond the reach of these errors, is as likely to be the true one.
  for (const Microphones& rival : solution.rivals) {
    const std::vector<double> distances = distances_to(problem, fit, rival);
    for (std::size_t n = 0; n < errors.size(); ++n) {
      if (distances[n] > 3 * std::max(errors[n], noise)) errors[n] = distances[n];
    }
  }
  if (solution.if_near) {
    const std::vector<double> biases = distances_to(problem, fit, solution.if_near->microphones);
    for (std::size_t n = 0; n < errors.size(); ++n) errors[n] = std::hypot(errors[n], biases[n]);
  }
  return {errors, find_loose(problem, unknowns, information, false_information)};
}

std::vector<bool> shows_distance(const Problem& problem, const Fit& fit, double noise) {
  std::vector<bool> shown(problem.events());
  if (!fit.is_near()) return shown;
  NormalEquations equations(problem);
  equations.linearise(fit, fit.freedom, 0);
  for (std::size_t event = 0; event < problem.events(); ++event) {
    const double spread = noise * equations.source_root(event)(3, 3);
    shown[event] = spread > 0 && fit.sources[event].w > 3 * spread;
  }
  return shown;
}

}  // namespace crowdcal::acoustic
