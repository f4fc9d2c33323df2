#include "tests/bench/world/world.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/scene/grid.hpp"

namespace crowdcal {
namespace {

constexpr double kBlockM = 400;
constexpr double kAirSideM = 4800;  // A wider town repeats this much air in mirror images.
constexpr double kMetresPerSecond = 4.6;
constexpr double kLinkM = 300;  // Between the meeting places of a chain.
constexpr int kSensorsPerStation = 150;
constexpr int kDayS = 86'400;
constexpr Position kCentre = {47.2, -1.55};
constexpr std::int64_t kStartMs = 20'094 * kDayMs;  // A Monday in January 2025.

// Reflected into [-side / 2, side / 2].
double mirrored(double metres, double side_m) { return std::abs(std::remainder(metres, 2 * side_m)) - side_m / 2; }

}  // namespace

World::World(const WorldOptions& options)
    : options_(options),
      side_m_(2 * kBlockM * std::ceil(std::sqrt(options.sensors) / 2)),
      random_(options.seed),
      air_(random_, kAirSideM, options.days + 1) {
  const int stations = options.shape == Shape::kTown ? std::max(3, options.sensors / kSensorsPerStation) : 1;
  const auto street = [&] { return kBlockM * std::round(random_.uniform(0, 2 * side_m_) / kBlockM); };
  const auto sign = [&] { return random_.chance(0.5) ? 1 : -1; };
  for (int index = 0; index < options.sensors + stations; ++index) {
    Device& device = devices_.emplace_back(Device{.home = {street(), street()}});
    device.is_station = index >= options.sensors;
    device.name =
        device.is_station ? fmt::format("station-{}", index - options.sensors) : fmt::format("node-{:05}", index);
    if (device.is_station) continue;
    device.truth = {random_.normal(3, 3), std::exp(random_.normal(0.3, 0.25))};
    const Line drift{random_.normal(0, 3), random_.normal(-0.3, 0.15)};
    device.drift = options.drifts ? drift : Line{0, 0};
    device.noise = std::exp(random_.normal(0.3, 0.4));
    const double east = random_.uniform();
    device.heading = {sign() * east, sign() * (1 - east)};
  }
}

Spot World::place(std::uint32_t sensor, int outing, int seconds) const {
  const Device& device = devices_[sensor];
  if (options_.shape == Shape::kCrowd) return {};
  if (options_.shape == Shape::kChain) {
    // Neighbours take turns: in the morning an even one is at its own place, and an odd one at the next.
    return {device.is_station ? 0 : kLinkM * (sensor + (sensor + outing) % 2), 0};
  }
  const double length_m = kMetresPerSecond * 60 * options_.minutes;
  const double gone_m = outing == 0 ? kMetresPerSecond * seconds : length_m - kMetresPerSecond * seconds;
  const double turn_m = kBlockM * std::round(std::abs(device.heading.east) * length_m / kBlockM);
  const double east_m = std::min(gone_m, turn_m);
  const double north_m = device.is_station ? 0 : gone_m - east_m;
  return {mirrored(device.home.east + std::copysign(east_m, device.heading.east), side_m_),
          mirrored(device.home.north + std::copysign(north_m, device.heading.north), side_m_)};
}

WorldReading World::sample(std::uint32_t sensor, Spot spot, std::int64_t seconds, Random& random) const {
  // Of unit variance, and cheaper than a normal draw.
  const auto jitter = [&] { return 2 * (random.uniform() + random.uniform() + random.uniform() - 1.5); };
  const Device& device = devices_[sensor];
  const double hours = static_cast<double>(seconds) / 3600;
  const double air = air_.pm25({mirrored(spot.east, kAirSideM), mirrored(spot.north, kAirSideM)}, hours);
  const std::int64_t time_ms = kStartMs + 1000 * seconds;
  if (device.is_station)
    return {sensor, time_ms, displaced(kCentre, spot.east, spot.north), air * (1 + 0.04 * jitter())};

  const double age = hours / (24 * options_.days);
  const double gain = device.truth.gain * std::exp(age * device.drift.gain);
  const double level = air * (1 + 0.1 * jitter());
  const double raw = device.truth.offset + age * device.drift.offset + gain * level + device.noise * jitter();
  const double east = spot.east + 5 * jitter();
  return {sensor, time_ms, displaced(kCentre, east, spot.north + 5 * jitter()), std::max(raw, 0.0)};
}

std::vector<WorldReading> World::day(int day) const {
  std::vector<WorldReading> samples;
  Random random(scramble(options_.seed) + day);
  const std::int64_t midnight = std::int64_t{day} * kDayS;
  for (std::uint32_t sensor = 0; sensor < devices_.size(); ++sensor) {
    if (devices_[sensor].is_station) {
      for (int seconds = 0; seconds < kDayS; seconds += 60) {
        samples.push_back(sample(sensor, place(sensor, 0, 0), midnight + seconds, random));
      }
      continue;
    }
    for (int outing = 0; outing < 2; ++outing) {
      const double delay_h = options_.shape == Shape::kTown ? random.normal(0, 0.45) : 0;
      const auto leave = static_cast<std::int64_t>(3600 * ((outing == 0 ? 8 : 17) + delay_h));
      for (int seconds = 0; seconds < 60 * options_.minutes; seconds += options_.step_s) {
        samples.push_back(sample(sensor, place(sensor, outing, seconds), midnight + leave + seconds, random));
      }
    }
  }
  return samples;
}

}  // namespace crowdcal
