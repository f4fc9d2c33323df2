#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/data/source.hpp"
#include "core/scene/places.hpp"
#include "core/scene/track.hpp"
#include "core/support/run_options.hpp"

namespace crowdcal {

// The area during one window: every cell that anybody visited.
struct Scene {
  struct Cell {
    Places::Id place = 0;
    std::uint32_t first = 0;
    std::uint32_t size = 0;
  };

  std::int64_t window = 0;  // Counted from 1970.
  Places places;
  std::vector<Cell> cells;
  std::vector<Visit> visits;  // By cell, then by the sensor's name.

  std::span<const Visit> visits_in(const Cell& cell) const { return {visits.data() + cell.first, cell.size}; }
};

// Bins one quantity a day at a time, and hands over each scene that holds a reading, in order of time, on the caller's
// thread. Scenes depend on the sensors' names but not on their order. It returns early when asked to stop.
// The result has one report for each sensor.
std::vector<TrackReport> for_each_scene(const ReadingSource& source, std::span<const Sensor> sensors,
                                        const QuantitySettings& settings, const RunOptions& options,
                                        const std::function<void(const Scene&)>& visit);

// The sensors' indices in the order of their names.
std::vector<std::uint32_t> order_by_name(std::span<const Sensor> sensors);

}  // namespace crowdcal
