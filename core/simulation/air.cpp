#include "core/simulation/air.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

constexpr int kWaves = 48;
constexpr int kStepsPerHour = 6;

template <class Signal>
std::vector<double> tabulate(int days, Signal signal) {
  std::vector<double> values((days + 1) * 24 * kStepsPerHour);
  for (std::size_t step = 0; step < values.size(); ++step)
    values[step] = signal(static_cast<double>(step) / kStepsPerHour);
  return values;
}

double traffic(double hours) {
  const double clock = std::fmod(hours, 24);
  return 0.25 + std::exp(-square((clock - 8.2) / 1.8)) + 0.9 * std::exp(-square((clock - 17.3) / 2.4));
}

}  // namespace

// Frequencies drawn from a Cauchy distribution give a correlation that decays exponentially.
Wander::Wander(Random& random, double memory_hours) {
  for (int wave = 0; wave < kWaves; ++wave) {
    const double angle = std::numbers::pi / 2 * (wave + random.uniform()) / (kWaves + 1);
    waves_.push_back({std::tan(angle) / memory_hours, random.uniform(0, 2 * std::numbers::pi)});
  }
}

double Wander::at(double hours) const {
  double sum = 0;
  for (const Wave& wave : waves_) sum += std::cos(wave.frequency * hours + wave.phase);
  return sum * std::sqrt(2.0 / kWaves);
}

double Air::Table::at(double hours) const {
  const double place = std::clamp(hours * kStepsPerHour, 0.0, static_cast<double>(values.size() - 2));
  const auto step = static_cast<std::size_t>(place);
  return std::lerp(values[step], values[step + 1], place - static_cast<double>(step));
}

Air::Air(Random& random, double side_m, int days) {
  const Wander weather(random, 12);
  const Wander damp(random, 24);
  regional_.values = tabulate(days, [&](double hours) { return 15 * std::exp(0.5 * weather.at(hours)); });
  humidity_.values = tabulate(days, [&](double hours) {
    return std::clamp(68 + 13 * std::cos((hours - 4) * std::numbers::pi / 12) + 11 * damp.at(hours), 25.0, 96.0);
  });
  const int junctions = std::clamp(static_cast<int>(square(side_m / 1000)), 1, 30);
  for (int junction = 0; junction < junctions; ++junction) {
    const Spot spot{random.uniform(-side_m, side_m) / 2, random.uniform(-side_m, side_m) / 2};
    const double radius_m = random.uniform(300, 900);
    const double strength = random.uniform(4, 12);
    const Wander mood(random, 4);
    const auto emission = [&](double hours) { return strength * traffic(hours) * std::exp(0.4 * mood.at(hours)); };
    junctions_.push_back({spot, radius_m, {tabulate(days, emission)}});
  }
}

double Air::pm25(Spot spot, double hours) const {
  double level = regional_.at(hours);
  for (const Junction& junction : junctions_) {
    const double away =
        (square(spot.east - junction.spot.east) + square(spot.north - junction.spot.north)) / square(junction.radius_m);
    if (away < 16) level += junction.emission.at(hours) * std::exp(-away);
  }
  return level;
}

double Air::humidity(double hours) const { return humidity_.at(hours); }

}  // namespace crowdcal
