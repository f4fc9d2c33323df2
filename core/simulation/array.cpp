#include "core/simulation/array.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/acoustic/algebra.hpp"
#include "core/support/random.hpp"

namespace crowdcal {
namespace {

using Eigen::Vector3d;

constexpr double kNsPerMetre = kSecondNs / kSpeedOfSound;
constexpr std::int64_t kFirstSoundNs = 1'780'000'000'000'000'000;

Vector3d vector_of(const Point& point) { return Vector3d(point.data()); }
Point point_of(const Vector3d& vector) { return {vector.x(), vector.y(), vector.z()}; }

LocatedEvent random_source(const ArrayWorld& world, Random& random) {
  Vector3d toward = Vector3d::Zero();
  for (int axis = 0; axis < world.dimensions; ++axis) toward[axis] = random.normal();
  toward = ((1 - world.bunching) * toward.normalized() + world.bunching * Vector3d::UnitX()).normalized();
  LocatedEvent event{.direction = point_of(toward)};
  if (world.source_range_m < kInfinity)
    event.position = point_of(world.source_range_m * random.uniform(0.7, 1.3) * toward);
  return event;
}

}  // namespace

ArrayScene simulate_array(const ArrayWorld& world) {
  Random random(world.seed);
  ArrayScene scene{.truth = {world.dimensions, world.source_range_m < kInfinity, world.noise_m}};
  for (std::size_t n = 0; n < world.microphones; ++n) {
    Point position{};
    for (int axis = 0; axis < world.dimensions; ++axis) position[axis] = world.reach_m[axis] * random.uniform(-1, 1);
    const std::int64_t clock_ns = n == 0 ? 0 : std::llround(world.clock_spread_s * kSecondNs * random.uniform(-1, 1));
    scene.truth.microphones.push_back(
        {.name = fmt::format("mic-{:03}", n), .position = position, .clock_offset_ns = clock_ns});
  }
  std::int64_t time_ns = kFirstSoundNs;
  for (std::size_t k = 0; k < world.events; ++k) {
    const bool repeats = world.source_places > 0 && k >= world.source_places;
    LocatedEvent event = repeats ? scene.truth.events[k % world.source_places] : random_source(world, random);
    event.name = fmt::format("clap-{:05}", k);
    event.time_ns = time_ns += std::llround(random.uniform(1, 5) * kSecondNs);
    for (const LocatedMicrophone& microphone : scene.truth.microphones) {
      const Vector3d x = vector_of(*microphone.position);
      double path = event.position ? (vector_of(*event.position) - x).norm() : -vector_of(*event.direction).dot(x);
      path += random.normal(0, world.noise_m);
      if (random.chance(world.echoes)) path += random.uniform(0.3, 3);
      if (random.chance(world.missing)) continue;
      scene.arrivals.push_back(
          {event.name, microphone.name, time_ns + *microphone.clock_offset_ns + std::llround(path * kNsPerMetre)});
    }
    scene.truth.events.push_back(std::move(event));
  }
  return scene;
}

std::vector<double> position_misses(const Geometry& found, const Geometry& truth) {
  std::vector<std::size_t> placed;
  std::vector<Vector3d> from;
  std::vector<Vector3d> to;
  for (std::size_t n = 0; n < truth.microphones.size(); ++n) {
    const auto match = std::ranges::find(found.microphones, truth.microphones[n].name, &LocatedMicrophone::name);
    if (match == found.microphones.end() || !match->position) continue;
    placed.push_back(n);
    from.push_back(vector_of(*match->position));
    to.push_back(vector_of(*truth.microphones[n].position));
  }
  const acoustic::Motion motion = acoustic::align(from, to);
  std::vector<double> misses(truth.microphones.size(), kMissing);
  for (std::size_t i = 0; i < placed.size(); ++i) misses[placed[i]] = (motion(from[i]) - to[i]).norm();
  return misses;
}

double position_rmse(const Geometry& found, const Geometry& truth) {
  double squares = 0;
  for (const double miss : position_misses(found, truth)) squares += std::isnan(miss) ? kInfinity : miss * miss;
  return std::sqrt(squares / truth.microphones.size());
}

}  // namespace crowdcal
