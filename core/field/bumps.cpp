#include "core/field/bumps.hpp"

#include <algorithm>

#include "core/scene/grid.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

double length_of(Range range) { return range.high - range.low; }

// From the least value to the greatest, leaving out those that lie further from the bulk than the bulk is wide.
Range extent_of(std::vector<double> values) {
  const Range bulk{quantile(values, 0.05), quantile(values, 0.95)};
  const Range fence{bulk.low - length_of(bulk), bulk.high + length_of(bulk)};
  Range extent = bulk;
  for (const double value : values) {
    if (fence.contains(value)) extent = {std::min(extent.low, value), std::max(extent.high, value)};
  }
  return extent;
}

// Points from one end of the range to the other, no further apart than `step`.
std::vector<double> spread_over(Range range, double step) {
  const int steps = static_cast<int>(std::ceil(length_of(range) / step - 1e-9));
  std::vector<double> points = {range.low};
  for (int k = 1; k <= steps; ++k) points.push_back(range.low + length_of(range) * k / steps);
  return points;
}

}  // namespace

Bumps::Bumps(std::span<const Position> visited, double cell_m) : cell_m_(cell_m), origin_{0, 0} {
  if (visited.empty()) return;
  std::vector<Position> by_latitude(visited.begin(), visited.end());
  const auto middle = by_latitude.begin() + std::ssize(by_latitude) / 2;
  std::ranges::nth_element(by_latitude, middle, {},
                           [](Position position) { return std::pair(position.lat, position.lon); });
  origin_ = *middle;
  std::vector<double> easts;
  std::vector<double> norths;
  for (const Position position : visited) {
    easts.push_back(east_of(position));
    norths.push_back(north_of(position));
  }
  east_m_ = extent_of(std::move(easts));
  north_m_ = extent_of(std::move(norths));
  for (const int parts : {1, 3, 6}) {
    const double step_m = std::max(length_of(east_m_), length_of(north_m_)) / parts;
    if (step_m < cell_m) break;
    for (const double north_m : spread_over(north_m_, step_m)) {
      for (const double east_m : spread_over(east_m_, step_m)) bumps_.push_back({east_m, north_m, 0.7 * step_m});
    }
  }
}

// Both invert displaced(), which is linear in each step.
double Bumps::east_of(Position position) const {
  return std::remainder(position.lon - origin_.lon, 360) / displaced({origin_.lat, 0}, 1, 0).lon;
}

double Bumps::north_of(Position position) const { return (position.lat - origin_.lat) / displaced({0, 0}, 0, 1).lat; }

void Bumps::append_values(Position position, std::vector<double>& values) const {
  constexpr double kFarthest = 20;  // Beyond it a bump is 0, so that no fit can scale up its remote tail.
  const double east_m = east_of(position);
  const double north_m = north_of(position);
  values.push_back(1);
  for (const Bump& bump : bumps_) {
    const double exponent =
        (square(east_m - bump.east_m) + square(north_m - bump.north_m)) / (2 * square(bump.width_m));
    values.push_back(exponent < kFarthest ? std::exp(-exponent) : 0);
  }
}

std::vector<Position> Bumps::lattice(std::size_t most) const {
  const double longest_m = std::max(length_of(east_m_), length_of(north_m_));
  // A cell's side is just under its diameter over the root of 2.
  const double step_m = std::max(cell_m_ * 2 / 3, longest_m / std::sqrt(static_cast<double>(most)));
  std::vector<Position> points;
  for (const double north_m : spread_over(north_m_, step_m)) {
    for (const double east_m : spread_over(east_m_, step_m)) points.push_back(displaced(origin_, east_m, north_m));
  }
  return points;
}

}  // namespace crowdcal
