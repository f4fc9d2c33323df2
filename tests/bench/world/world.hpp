#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/data/settings.hpp"
#include "core/simulation/air.hpp"

namespace crowdcal {

enum class Shape {
  kTown,   // Commuters on a street grid, which grows with their number so that its traffic stays the same.
  kCrowd,  // All in one cell, beside one station.
  kChain,  // Each meets only the one before and the one after, and the first meets the station.
};

struct WorldOptions {
  Shape shape = Shape::kTown;
  int sensors = 200;
  int days = 7;
  int minutes = 30;  // Of each of a day's two outings.
  int step_s = 10;
  bool drifts = false;
  std::uint64_t seed = 1;
};

struct WorldReading {
  std::uint32_t sensor = 0;
  std::int64_t time_ms = 0;
  Position position;
  double pm25 = 0;
};

// A campaign of any size with known truth. Each day is made on its own, so the whole never has to fit in memory.
class World {
 public:
  struct Device {
    std::string name;
    bool is_station = false;
    Line truth;  // On the first day.
    Line drift;  // Of the offset and the log gain, over the campaign.
    double noise = 0;
    Spot home;
    Spot heading;  // The share of its ride that goes east, and north.
  };

  explicit World(const WorldOptions& options);

  const std::vector<Device>& devices() const { return devices_; }
  // Counted from 0. By sensor, then by time.
  std::vector<WorldReading> day(int day) const;

 private:
  Spot place(std::uint32_t sensor, int outing, int seconds) const;
  WorldReading sample(std::uint32_t sensor, Spot spot, std::int64_t seconds, Random& random) const;

  WorldOptions options_;
  double side_m_;
  Random random_;
  Air air_;
  std::vector<Device> devices_;
};

}  // namespace crowdcal
