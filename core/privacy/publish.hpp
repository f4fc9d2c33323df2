#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/data/calibration.hpp"
#include "core/data/sensor.hpp"
#include "core/data/source.hpp"
#include "core/privacy/rules.hpp"
#include "core/scene/grid.hpp"

namespace crowdcal {

struct Contributor {
  const Sensor* sensor = nullptr;
  const Calibration* calibration = nullptr;
  bool approved = false;     // By the organiser. Otherwise one person could pose as a crowd around another.
  bool shown_alone = false;  // By the wish of a fixed sensor's owner.
  std::uint64_t secret = 0;  // The same on every day, and never published.
};

// All that the public learns of one cell in one period. It holds no count, since the cells that have one sensor more
// than their neighbours would trace that sensor's route.
struct PublicCell {
  TimeSpan period;
  Box box;
  double value = 0;
  double sd = 0;
  Status status = Status::kAbsolute;
  bool alone = false;
};

struct SourcedCell {
  PublicCell cell;
  std::vector<std::uint32_t> sensors;  // Kept from the public, for erasure.
};

// The side of the cell in which a fixed sensor is shown alone, unless the rules' own is larger.
inline constexpr double kAloneCellM = 1000;

// What may be published of one day, by period and place. The day's sensor indices point into `contributors`.
std::vector<SourcedCell> public_cells(std::span<const SensorSeries> day, std::span<const Contributor> contributors,
                                      const QuantitySettings& quantity, const PublicRules& rules);

}  // namespace crowdcal
