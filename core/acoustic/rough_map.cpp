#include "core/acoustic/rough_map.hpp"

#include <vector>

#include "core/acoustic/algebra.hpp"

namespace crowdcal::acoustic {
namespace {

using Eigen::MatrixXd;

constexpr std::size_t kLeastShared = 6;

// As sounds go round two microphones, the difference of their paths swings by twice the distance between them,
// whatever their clocks say. Pairs with too few sounds are infinitely far apart.
MatrixXd pair_distances(const Problem& problem) {
  const std::size_t count = problem.microphones;
  std::vector<std::vector<double>> differences(count * count);
  for (std::size_t event = 0; event < problem.events(); ++event) {
    const std::span<const Entry> heard = problem.heard(event);
    for (std::size_t i = 0; i < heard.size(); ++i) {
      for (const Entry& other : heard.first(i)) {
        std::vector<double>& pair = differences[heard[i].microphone * count + other.microphone];
        if (pair.size() < 10 * kLeastShared) pair.push_back(heard[i].path - other.path);
      }
    }
  }
  MatrixXd distances = MatrixXd::Constant(count, count, kInfinity);
  for (std::size_t n = 0; n < count; ++n) {
    distances(n, n) = 0;
    for (std::size_t m = 0; m < n; ++m) {
      const std::vector<double>& pair = differences[n * count + m];
      if (pair.size() < kLeastShared) continue;
      distances(n, m) = distances(m, n) = (quantile(pair, 0.95) - quantile(pair, 0.05)) / 2;
    }
  }
  return distances;
}

}  // namespace

std::optional<Fit> rough_map(const Problem& problem) {
  const std::vector<std::size_t> active = problem.active();
  MatrixXd distances = pair_distances(problem)(active, active);
  if (distances.allFinite()) return std::nullopt;
  // Floyd and Warshall's shortest paths fill the gaps, and classical scaling turns the distances into positions.
  for (Eigen::Index via = 0; via < distances.cols(); ++via) {
    for (Eigen::Index to = 0; to < distances.cols(); ++to) {
      distances.col(to) = distances.col(to).array().min(distances.col(via).array() + distances(via, to));
    }
  }
  if (!distances.allFinite()) return std::nullopt;
  MatrixXd products = -0.5 * distances.cwiseAbs2();
  products.colwise() -= products.rowwise().mean().eval();
  products.rowwise() -= products.colwise().mean().eval();
  const Spectrum spectrum = spectrum_of(products);

  Fit fit{Microphones(problem.microphones, Vector4d::Zero())};
  for (int axis = 0; axis < problem.dimensions; ++axis) {
    const Eigen::Index mode = products.cols() - 1 - axis;
    for (std::size_t i = 0; i < active.size(); ++i) {
      fit.microphones[active[i]][axis] = spectrum.vectors(i, mode) * std::sqrt(std::abs(spectrum.values[mode]));
    }
  }
  return fit;
}

}  // namespace crowdcal::acoustic
