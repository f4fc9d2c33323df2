#include "core/acoustic/published.hpp"

#include <algorithm>
#include <utility>

#include "core/acoustic/algebra.hpp"
#include "core/acoustic/normal_equations.hpp"
#include "core/acoustic/refine.hpp"
#include "core/acoustic/reseat.hpp"
#include "core/acoustic/survey.hpp"

namespace crowdcal::acoustic {
namespace {

using Eigen::MatrixXd;

constexpr int kStarts = 10;

// Runs descend(fit), which returns a cost, from each random start.
std::vector<Fit> from_random_starts(const Problem& problem, const std::stop_token& stop, const auto& descend) {
  Random random(1);
  std::vector<Fit> fits;
  double least = kInfinity;
  for (int start = 0; start < kStarts && (start == 0 || !stop.stop_requested()); ++start) {
    const double reached = descend(fits.emplace_back(random_start(problem, random)));
    if (!(reached < least)) continue;
    least = reached;
    std::swap(fits.front(), fits.back());
  }
  return fits;
}

// Each event's path to the given microphone, which heard them all.
std::vector<double> paths_to(const Problem& problem, std::size_t column) {
  std::vector<double> paths(problem.events());
  for (std::size_t event = 0; event < problem.events(); ++event) {
    for (const Entry& entry : problem.heard(event)) {
      if (entry.microphone == column) paths[event] = entry.path;
    }
  }
  return paths;
}

// One round on D = A' X with the column's microphone at the origin: each direction, then each position.
void alternate_on_column(const Problem& problem, std::size_t column, Fit& fit) {
  std::vector<Matrix4d> blocks(problem.microphones, Matrix4d::Zero());
  std::vector<Vector4d> sides(problem.microphones, Vector4d::Zero());
  for (std::size_t event = 0; event < problem.events(); ++event) {
    Source& source = fit.sources[event];
    Matrix3d squares = Matrix3d::Zero();
    Vector3d pull = Vector3d::Zero();
    for (const Entry& entry : problem.heard(event)) {
      const Vector3d x = fit.position(entry.microphone);
      squares.noalias() += x * x.transpose();
      pull += (source.offset - entry.path) * x;
    }
    source.v = least_on_sphere(squares, pull, problem.dimensions);
    for (const Entry& entry : problem.heard(event)) {
      blocks[entry.microphone].topLeftCorner<3, 3>().noalias() += source.v * source.v.transpose();
      sides[entry.microphone].head<3>() += (source.offset - entry.path) * source.v;
    }
  }
  for (std::size_t n = 0; n < problem.microphones; ++n) {
    const Matrix4d root = inverse_root(blocks[n]);
    if (n != column) fit.microphones[n] = root.transpose() * (root * sides[n]);
  }
}

// The symmetric B that brings u' B u closest to 1 over the rows u, by least squares on its entries.
MatrixXd unit_metric(const MatrixXd& rows) {
  const Eigen::Index size = rows.cols();
  MatrixXd terms(rows.rows(), size * size);
  for (Eigen::Index i = 0; i < terms.cols(); ++i) terms.col(i) = rows.col(i / size).cwiseProduct(rows.col(i % size));
  const Spectrum normal = spectrum_of(product(terms.transpose(), terms));
  const Eigen::VectorXd side = terms.colwise().sum();
  Eigen::VectorXd entries = Eigen::VectorXd::Zero(terms.cols());
  for (Eigen::Index i = 0; i < terms.cols(); ++i) {
    if (normal.values[i] <= 1e-12 * normal.values.maxCoeff()) continue;
    entries += normal.vectors.col(i).dot(side) / normal.values[i] * normal.vectors.col(i);
  }
  return entries.reshaped(size, size);
}

}  // namespace

void alternate(const Problem& problem, Fit& fit, int rounds) {
  NormalEquations equations(problem);
  fit_plane_waves(problem, fit);
  for (int round = 0; round < rounds; ++round) {
    // With the directions held the cost is quadratic, so one step solves the paper's system (7).
    equations.linearise(fit, Freedom::kOffset, 1e-9);
    equations.step(fit, 1e-3);
    fit_plane_waves(problem, fit);
  }
}

std::optional<std::size_t> complete_column(const Problem& problem) {
  std::size_t events = 0;
  for (std::size_t event = 0; event < problem.events(); ++event) events += problem.heard(event).empty() ? 0 : 1;
  const std::vector<std::size_t> counts = problem.counts();
  const auto found = std::ranges::find(counts, events);
  if (found == counts.end()) return std::nullopt;
  return found - counts.begin();
}

bool is_complete(const Problem& problem) {
  const std::optional<std::size_t> column = complete_column(problem);
  return column && problem.counts()[*column] * problem.active().size() == problem.entries.size();
}

std::vector<Fit> fit_krekovic(const Problem& problem, const std::stop_token& stop) {
  // Summing over pairs weighs an event by the number of microphones that heard it.
  Problem paired = problem;
  for (std::size_t event = 0; event < problem.events(); ++event) {
    for (std::size_t i = problem.starts[event]; i < problem.starts[event + 1]; ++i) {
      paired.entries[i].weight = problem.heard(event).size();
    }
  }
  // Alternation finds the valley in a few rounds, then creeps along it for thousands. So it gives way to position
  // steps that allow for how the directions will follow. The cost and the direction step stay the paper's.
  Random random(1);
  const Problem sample = sample_of(paired, random);
  std::vector<Fit> fits = from_random_starts(sample, stop, [&](Fit& fit) {
    alternate(sample, fit, 3);
    return refine(sample, fit, kFair);
  });
  for (Fit& fit : fits) fit_plane_waves(paired, fit);
  refine(paired, fits.front(), kThorough);
  return fits;
}

std::vector<Fit> fit_alternating(const Problem& problem, std::size_t column, const std::stop_token& stop) {
  const std::vector<double> offsets = paths_to(problem, column);
  const auto descend = [&](Fit& fit, int max_rounds, double tolerance) {
    double current = kInfinity;
    for (int round = 0; round < max_rounds && !stop.stop_requested(); ++round) {
      alternate_on_column(problem, column, fit);
      const double previous = std::exchange(current, cost(problem, fit, {}));
      if (previous - current <= tolerance * current) break;
    }
    return current;
  };
  std::vector<Fit> fits = from_random_starts(problem, stop, [&](Fit& fit) {
    fit.microphones[column].setZero();
    for (std::size_t event = 0; event < problem.events(); ++event) fit.sources[event].offset = offsets[event];
    return descend(fit, 200, 1e-3);
  });
  descend(fits.front(), 5000, 1e-7);
  return fits;
}

Fit fit_svd(const Problem& problem) {
  const int size = problem.dimensions;
  const std::vector<double> offsets = paths_to(problem, problem.active().front());
  MatrixXd leads = MatrixXd::Zero(problem.events(), problem.microphones);
  for (std::size_t event = 0; event < problem.events(); ++event) {
    for (const Entry& entry : problem.heard(event)) leads(event, entry.microphone) = offsets[event] - entry.path;
  }
  // The truncated SVD is U V', which is also (U C) (V C^-1)' for any symmetric C. C^2 must make U C's rows unit.
  const MatrixXd right = spectrum_of(product(leads.transpose(), leads)).vectors.rightCols(size);
  const MatrixXd left = product(leads, right);
  const Spectrum metric = spectrum_of(unit_metric(left));
  const Eigen::VectorXd stretch = metric.values.cwiseAbs().cwiseMax(1e-12).cwiseSqrt();
  const MatrixXd directions = product(left, metric.vectors * stretch.asDiagonal());
  const MatrixXd positions = product(right, metric.vectors * stretch.cwiseInverse().asDiagonal());

  Fit fit{Microphones(problem.microphones, Vector4d::Zero()), std::vector<Source>(problem.events())};
  for (std::size_t n = 0; n < problem.microphones; ++n) fit.microphones[n].head(size) = positions.row(n);
  for (std::size_t event = 0; event < problem.events(); ++event) {
    if (directions.row(event).norm() > 0) fit.sources[event].v.head(size) = directions.row(event).normalized();
    fit.sources[event].offset = offsets[event];
  }
  return fit;
}

}  // namespace crowdcal::acoustic
