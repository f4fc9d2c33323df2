#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/data/calibration.hpp"
#include "core/data/sensor.hpp"
#include "core/data/source.hpp"
#include "core/scene/grid.hpp"

namespace crowdcal {

struct MapCell {
  Box box;
  double raw = 0;
  double calibrated = 0;  // Missing if every sensor there was faulty.
  std::uint32_t sensors = 0;
};

struct MapHour {
  std::int64_t from_ms = 0;
  std::size_t readings = 0;  // With or without a position.
  std::vector<MapCell> cells;
};

// The 24 hours from `from_ms`, for the organiser's eyes only. A cell is the mean of its sensors' means. Cells are
// `distance_m` across, or larger in an hour that would otherwise have too many to draw.
std::vector<MapHour> hourly_map(const ReadingSource& source, std::span<const Sensor> sensors,
                                std::span<const Calibration> calibrations, const QuantitySettings& quantity,
                                std::int64_t from_ms);

}  // namespace crowdcal
