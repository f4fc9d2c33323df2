#include "core/acoustic/describe.hpp"

#include <algorithm>

#include "core/acoustic/uncertainty.hpp"

namespace crowdcal::acoustic {
namespace {

// Rounding leaves 1e-17 where the frame's convention means 0.
Point point_of(const Vector3d& vector) {
  Point point;
  for (int axis = 0; axis < 3; ++axis) point[axis] = std::abs(vector[axis]) < 1e-13 ? 0 : vector[axis];
  return point;
}

std::int64_t later(std::int64_t time_ns, double by_ns) {
  return minus(time_ns, std::llround(std::clamp(-by_ns, -1e18, 1e18)));
}

}  // namespace

Geometry unplaced(const Survey& survey, const Reasons& reasons) {
  Geometry geometry{.dimensions = survey.problem.dimensions};
  const std::vector<std::size_t> counts = survey.problem.counts();
  for (std::size_t n = 0; n < counts.size(); ++n) {
    geometry.microphones.push_back({.name = survey.microphone_names[n], .reason = reasons[n], .heard = counts[n]});
  }
  for (const std::string& name : survey.event_names) {
    geometry.events.push_back({.name = name, .reason = "too few placed microphones heard it clearly"});
  }
  return geometry;
}

void place(const Survey& survey, const Problem& problem, const Fit& fit, const Motion& frame, double noise,
           Geometry& geometry) {
  geometry.near_field = fit.is_near();
  geometry.noise_m = noise * survey.unit_m;
  const std::vector<std::size_t> active = problem.active();
  const double first_clock = fit.microphones[active.front()][3];
  const std::int64_t first_clock_ns = survey.clock_ns[active.front()];
  for (const std::size_t n : active) {
    geometry.microphones[n].position = point_of(survey.unit_m * frame(fit.position(n)));
    if (!problem.free_clocks) continue;
    geometry.microphones[n].clock_offset_ns =
        later(minus(survey.clock_ns[n], first_clock_ns), (fit.microphones[n][3] - first_clock) * survey.unit_ns);
  }
  std::vector<std::size_t> inliers(problem.events());
  for_each_residual(problem, fit, [&](std::size_t event, const Entry& entry, double miss) {
    ++(fit.loss.is_outlier(entry, miss) ? geometry.microphones[entry.microphone].outliers : inliers[event]);
  });

  const Vector3d centre = shape_of(fit.positions(active)).centre;
  const std::vector<bool> has_distance = shows_distance(problem, fit, noise);
  const std::size_t least_inliers = std::isnan(noise) ? 1 : source_unknowns(problem, fit.freedom) + 1;
  for (std::size_t k = 0; k < problem.events(); ++k) {
    if (inliers[k] < least_inliers) continue;
    const Source& source = fit.sources[k];
    LocatedEvent& event = geometry.events[k];
    event.reason.clear();
    event.direction = point_of(frame.turn * source.direction_from(centre));
    if (has_distance[k]) event.position = point_of(survey.unit_m * frame(source.v / source.w));
    const double path = source.path_to(has_distance[k] ? Vector3d(source.v / source.w) : centre) + first_clock;
    event.time_ns = later(minus(survey.event_ns[k], minus(0, first_clock_ns)), path * survey.unit_ns);
  }
}

}  // namespace crowdcal::acoustic
