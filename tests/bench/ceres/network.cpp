#include "tests/bench/ceres/network.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/data/settings.hpp"
#include "core/support/random.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kObservationsPerSensor = 240;
constexpr double kRangeHomes = 2;  // The standard deviation of a sensor's distance from home, along each axis.
constexpr double kShareAtReferences = 0.02;  // Of the cells.
constexpr std::uint32_t kSensorsPerReference = 50;
constexpr double kReferenceNoise = 0.5;

}  // namespace

Problem simulate_network(std::uint32_t sensors, std::uint64_t seed) {
  Random random(seed);
  Problem problem;
  std::vector<Line> lines;
  std::vector<double> noises;
  for (std::uint32_t sensor = 0; sensor < sensors; ++sensor) {
    problem.add_block(1);
    lines.push_back({random.normal(2, 3), std::exp(random.normal(0, 0.25))});
    noises.push_back(random.uniform(1, 3));
  }
  std::vector<std::size_t> references(std::max(1U, sensors / kSensorsPerReference));
  for (std::size_t& home : references) home = random.below(sensors);

  const auto side = static_cast<std::int64_t>(std::ceil(std::sqrt(sensors)));
  const auto add_sensors_near = [&](std::int64_t home, std::size_t count, double level) {
    std::vector<std::uint32_t> met;
    while (met.size() < count) {
      const std::int64_t x = home % side + std::lround(random.normal(0, kRangeHomes));
      const std::int64_t y = home / side + std::lround(random.normal(0, kRangeHomes));
      const std::int64_t sensor = y * side + x;
      if (x < 0 || x >= side || y < 0 || sensor >= sensors || std::ranges::count(met, sensor) > 0) continue;
      met.push_back(sensor);
      problem.add_observation(random.normal(lines[sensor].offset + lines[sensor].gain * level, noises[sensor]),
                              1 / square(noises[sensor]), std::array{Problem::Term{met.back()}});
    }
  };
  while (problem.values.size() < kObservationsPerSensor * sensors) {
    const double level = 20 * std::exp(random.normal(0, 0.5));
    if (random.chance(kShareAtReferences)) {
      problem.add_observation(random.normal(level, kReferenceNoise), 1 / square(kReferenceNoise), {});
      add_sensors_near(references[random.below(references.size())], 1 + random.below(2), level);
    } else {
      add_sensors_near(random.below(sensors), 2 + random.below(3), level);
    }
    problem.close_cell();
  }
  return problem;
}

}  // namespace crowdcal
