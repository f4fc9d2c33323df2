#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/data/calibration.hpp"
#include "core/scene/meetings.hpp"

namespace crowdcal {

// What a sensor read at one meeting, beside what the others made of the same air.
struct PeerPoint {
  std::int64_t time_ms = 0;
  double raw = 0;
  double calibrated = 0;  // Missing while the sensor was faulty.
  double peers = 0;       // The references' mean if any were there, or else the calibrated sensors'.
  bool at_reference = false;
};

struct Acquaintance {
  std::uint32_t sensor = 0;
  std::uint32_t meetings = 0;
};

struct SensorEncounters {
  std::size_t comparisons = 0;
  std::vector<PeerPoint> points;    // A fair sample of the comparisons, by time.
  std::vector<Acquaintance> met;    // Those that it met most often.
  std::optional<int> hops;          // To a reference, through sensors that are not faulty.
  std::optional<Acquaintance> via;  // The best trodden first step of such a path.
};

// Who met whom, for people to look at. There is one calibration and one result for each sensor.
std::vector<SensorEncounters> review_encounters(const Meetings& meetings, std::span<const Calibration> calibrations,
                                                const QuantitySettings& quantity);

}  // namespace crowdcal
