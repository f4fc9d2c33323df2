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

// What binning carries from one day to the next, for each sensor.
struct Tracks {
  explicit Tracks(std::size_t sensors) : waiting(sensors), reports(sensors) {}

  std::vector<std::vector<Sample>> waiting;  // In windows that a later day may add to.
  std::vector<TrackReport> reports;
};

// Bins one quantity a day at a time, and hands over each scene that holds a reading, one at a time and in order.
// Scenes depend on the sensors' names but not on their order. It returns early when asked to stop.
// It reads only those of the source's `days` that are in [from_day, to_day), so a later call can go on from there.
void for_each_scene(const ReadingSource& source, std::span<const std::int64_t> days, std::int64_t from_day,
                    std::int64_t to_day, std::span<const Sensor> sensors, const QuantitySettings& settings,
                    const RunOptions& options, Tracks& tracks, const std::function<void(const Scene&)>& visit);

// The same for all days. The result has one report for each sensor.
std::vector<TrackReport> for_each_scene(const ReadingSource& source, std::span<const Sensor> sensors,
                                        const QuantitySettings& settings, const RunOptions& options,
                                        const std::function<void(const Scene&)>& visit);

// The sensors' indices in the order of their names.
std::vector<std::uint32_t> order_by_name(std::span<const Sensor> sensors);

}  // namespace crowdcal
