#include "core/acoustic/reseat.hpp"

#include <Eigen/LU>

#include <algorithm>
#include <array>
#include <numeric>

#include "core/acoustic/algebra.hpp"

namespace crowdcal::acoustic {
namespace {

// With a fifth of the entries wrong, all of these samples hold a wrong one less than once in 3,000 events.
constexpr int kSamples = 16;
// A residual that moving the sources too might remove.
constexpr double kPlausibleMiss = 0.05;

template <class T>
struct Scored {
  T value;
  double cost = kInfinity;

  void offer(const Scored& other) {
    if (other.cost < cost) *this = other;
  }
};

// The reweighted normal equations of one source or one microphone.
struct Block {
  Matrix4d information = Matrix4d::Zero();
  Vector4d gradient = Vector4d::Zero();

  void add(const Entry& entry, double miss, const Vector4d& slope, Loss loss) {
    const Vector4d weighted = entry.weight * loss.weight(entry.weight * miss * miss) * slope;
    information.noalias() += weighted * slope.transpose();
    gradient += miss * weighted;
  }
};

// The cost over pairs, (6) in the paper, is that of the entries centred on their means.
Source plane_wave(std::span<const Entry> heard, const Microphones& microphones, int dimensions) {
  Vector4d sum = Vector4d::Zero();
  Matrix4d squares = Matrix4d::Zero();
  double total = 0;
  for (const Entry& entry : heard) {
    Vector4d point = microphones[entry.microphone];
    point[3] = entry.path - point[3];
    total += entry.weight;
    sum += entry.weight * point;
    squares.noalias() += (entry.weight * point) * point.transpose();
  }
  if (total == 0) return {};
  const Vector4d mean = sum / total;
  squares.noalias() -= sum * mean.transpose();
  const Vector3d toward = least_on_sphere(squares.topLeftCorner<3, 3>(), -squares.topRightCorner<3, 1>(), dimensions);
  return {toward, 0, mean[3] + toward.dot(mean.head<3>())};
}

class SourceSolver {
 public:
  SourceSolver(const Problem& problem, const Fit& fit, std::size_t event)
      : heard_(problem.heard(event)), fit_(fit), dimensions_(problem.dimensions) {}

  Scored<Source> scored(const Source& source) const {
    return {source, cost(heard_, source, fit_.microphones, fit_.loss)};
  }

  Scored<Source> polished(Scored<Source> best, int iterations) const {
    for (int iteration = 0; iteration < iterations; ++iteration) {
      const Chart chart(best.value, dimensions_, fit_.freedom);
      Block block;
      for (const Entry& entry : heard_) {
        const Slope slope = chart.slope(entry, fit_.microphones[entry.microphone]);
        block.add(entry, slope.residual, slope.source, fit_.loss);
      }
      const Matrix4d root = inverse_root(block.information);
      Vector4d pull = root * block.gradient;
      // Nearness is the last coordinate, so it can be stopped at infinity with the others still at their best.
      if (pull[3] * root(3, 3) < -best.value.w) pull[3] = -best.value.w / root(3, 3);
      const double before = best.cost;
      best.offer(scored(chart.moved(root.transpose() * pull)));
      if (best.cost == before) best.offer(scored(chart.moved(root.transpose() * pull / 4)));
      if (best.cost > 0.99 * before) break;
    }
    return best;
  }

  bool has_outlier(const Source& source) const {
    return std::ranges::any_of(heard_, [&](const Entry& entry) {
      return fit_.loss.is_outlier(entry, residual(entry, source, fit_.microphones[entry.microphone]));
    });
  }

  // Take the first entry's microphone as the origin, and let the source y be at a distance r from it. Another at x,
  // reached d later, gives 2 x.y + 2 d r = |x|^2 - d^2. So y = a + b r, and |y| = r is a quadratic in r.
  // For a distant source the direction is b.
  Scored<Source> from_sample(std::span<const std::size_t> sample) const {
    const Entry& first = heard_[sample[0]];
    const Vector4d& origin = fit_.microphones[first.microphone];
    Matrix3d baselines = Matrix3d::Identity();
    Vector3d a = Vector3d::Zero();
    Vector3d b = Vector3d::Zero();
    for (int row = 0; row < dimensions_; ++row) {
      const Entry& entry = heard_[sample[row + 1]];
      const Vector4d apart = fit_.microphones[entry.microphone] - origin;
      const double later = entry.path - first.path - apart[3];
      baselines.row(row) = apart.head<3>();
      a[row] = (apart.head<3>().squaredNorm() - later * later) / 2;
      b[row] = -later;
    }
    const Matrix3d inverse = baselines.inverse();
    a = inverse * a;
    b = inverse * b;
    Scored<Source> best;
    if (!(b.squaredNorm() > 0 && b.allFinite())) return best;
    const auto offer = [&](Source source) {
      source.offset = residual(first, source, origin);
      best.offer(scored(source));
    };
    offer({b.normalized()});
    if (!fit_.is_near()) return best;
    const double lead = b.squaredNorm() - 1;
    const double spread = std::sqrt(std::max(0.0, a.dot(b) * a.dot(b) - lead * a.squaredNorm()));
    for (const double range : {(-a.dot(b) + spread) / lead, (-a.dot(b) - spread) / lead}) {
      if (range > 0 && range < 1e6) offer(Source::at(origin.head<3>() + a + b * range));
    }
    return best;
  }

 private:
  std::span<const Entry> heard_;
  const Fit& fit_;
  int dimensions_;
};

class MicrophoneSolver {
 public:
  MicrophoneSolver(const Problem& problem, const Fit& fit) : problem_(problem), fit_(fit) {}

  void add(std::size_t event, const Entry& entry) { heard_.emplace_back(&entry, &fit_.sources[event]); }
  std::size_t size() const { return heard_.size(); }

  Scored<Vector4d> scored(const Vector4d& microphone) const {
    double sum = 0;
    for (const auto& [entry, source] : heard_) {
      const double miss = residual(*entry, *source, microphone);
      sum += fit_.loss.cost(entry->weight * miss * miss);
    }
    return {microphone, sum};
  }

  // Descends with a loss that narrows from `scale` to the fit's.
  Scored<Vector4d> settled(Vector4d microphone, double scale) const {
    for (int iteration = 0; iteration < 8; ++iteration, scale /= 2) {
      Block block;
      for (const auto& [entry, source] : heard_) {
        Vector4d slope;
        slope << -source->direction_from(microphone.head<3>()), problem_.free_clocks ? 1 : 0;
        block.add(*entry, residual(*entry, *source, microphone), slope, {std::max(scale, fit_.loss.scale)});
      }
      const Matrix4d root = inverse_root(block.information);
      const Vector4d step = root.transpose() * (root * block.gradient);
      microphone += step / std::max(1.0, step.norm());
    }
    return scored(microphone);
  }

  // The plane n.x + c = 0 nearest the sources makes the sum of (n.v + c w)^2 least.
  Vector4d mirrored(Vector4d microphone) const {
    Matrix4d squares = Matrix4d::Zero();
    for (const auto& [entry, source] : heard_) {
      const Vector4d point(source->v.x(), source->v.y(), source->v.z(), source->w);
      squares.noalias() += point * point.transpose();
    }
    const Vector3d lean = squares.topRightCorner<3, 1>() / (squares(3, 3) + 1e-100);
    const Matrix3d scatter = squares.topLeftCorner<3, 3>() - lean * squares.bottomLeftCorner<1, 3>();
    const Vector3d normal = least_on_sphere(scatter, Vector3d::Zero(), problem_.dimensions);
    microphone.head<3>() -= 2 * normal.dot(microphone.head<3>() - lean) * normal;
    return microphone;
  }

 private:
  const Problem& problem_;
  const Fit& fit_;
  std::vector<std::pair<const Entry*, const Source*>> heard_;
};

std::vector<MicrophoneSolver> microphone_solvers(const Problem& problem, const Fit& fit) {
  std::vector<MicrophoneSolver> solvers(problem.microphones, {problem, fit});
  for (std::size_t event = 0; event < problem.events(); ++event) {
    for (const Entry& entry : problem.heard(event)) {
      if (!problem.pinned[entry.microphone]) solvers[entry.microphone].add(event, entry);
    }
  }
  return solvers;
}

}  // namespace

void fit_plane_waves(const Problem& problem, Fit& fit) {
  fit.sources.resize(problem.events());
  for (std::size_t event = 0; event < problem.events(); ++event) {
    fit.sources[event] = plane_wave(problem.heard(event), fit.microphones, problem.dimensions);
  }
}

double polish_sources(const Problem& problem, Fit& fit) {
  double sum = 0;
  for (std::size_t event = 0; event < problem.events(); ++event) {
    const SourceSolver solver(problem, fit, event);
    const Scored<Source> best = solver.polished(solver.scored(fit.sources[event]), 2);
    fit.sources[event] = best.value;
    sum += best.cost;
  }
  return sum;
}

void reseat_sources(const Problem& problem, Fit& fit, Random& random) {
  const std::size_t sample_size = problem.dimensions + 1;
  std::vector<std::size_t> order;
  for (std::size_t event = 0; event < problem.events(); ++event) {
    const SourceSolver solver(problem, fit, event);
    order.resize(problem.heard(event).size());
    if (order.size() < sample_size || !solver.has_outlier(fit.sources[event])) continue;
    std::ranges::iota(order, 0);
    Scored<Source> sampled;
    for (int sample = 0; sample < kSamples; ++sample) {
      for (std::size_t i = 0; i < sample_size; ++i) std::swap(order[i], order[i + random.below(order.size() - i)]);
      sampled.offer(solver.from_sample(order));
    }
    Scored<Source> best = solver.polished(solver.scored(fit.sources[event]), 3);
    best.offer(solver.polished(sampled, 5));
    fit.sources[event] = best.value;
  }
}

void reseat_microphones(const Problem& problem, Fit& fit, Random& random) {
  std::vector<std::size_t> outliers(problem.microphones);
  for_each_residual(problem, fit, [&](std::size_t, const Entry& entry, double miss) {
    outliers[entry.microphone] += fit.loss.is_outlier(entry, miss) ? 1 : 0;
  });
  const std::vector<MicrophoneSolver> solvers = microphone_solvers(problem, fit);
  for (std::size_t n = 0; n < problem.microphones; ++n) {
    if (solvers[n].size() == 0 || 3 * outliers[n] < solvers[n].size()) continue;
    Vector4d start = fit.microphones[n];
    Scored<Vector4d> best = solvers[n].scored(start);
    best.offer(solvers[n].settled(solvers[n].mirrored(start), 1));
    for (int attempt = 0; attempt < 2; ++attempt) {
      start.head<3>() = random_point(problem.dimensions, random);
      best.offer(solvers[n].settled(start, 1));
    }
    fit.microphones[n] = best.value;
  }
}

std::vector<std::pair<std::size_t, Vector4d>> plausible_mirrors(const Problem& problem, const Fit& fit) {
  std::vector<std::pair<std::size_t, Vector4d>> images;
  Fit tolerant = fit;
  tolerant.loss = {kPlausibleMiss};
  const std::vector<MicrophoneSolver> solvers = microphone_solvers(problem, tolerant);
  for (std::size_t n = 0; n < problem.microphones; ++n) {
    if (solvers[n].size() == 0) continue;
    const Vector4d& here = fit.microphones[n];
    const Scored<Vector4d> image = solvers[n].settled(solvers[n].mirrored(here), 0);
    const bool fits = image.cost < solvers[n].scored(here).cost + solvers[n].size() * kPlausibleMiss * kPlausibleMiss;
    if (fits && (image.value - here).norm() > kPlausibleMiss) images.emplace_back(n, image.value);
  }
  return images;
}

}  // namespace crowdcal::acoustic
