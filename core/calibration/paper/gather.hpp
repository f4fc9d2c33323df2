#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/calibration/links.hpp"
#include "core/calibration/paper/matrix.hpp"

namespace crowdcal {

// A campaign's readings of one quantity as the paper's matrix.
struct GatheredMatrix {
  // One piece of hardware.
  struct Column {
    std::uint32_t sensor = 0;
    std::int64_t from_ms = kBeforeAll;
    std::optional<Range> range;  // Of the raw values that it has in company, or under the dictionary.
  };

  struct Extreme {
    std::uint32_t sensor = 0;
    double value = kInfinity;
  };

  SensedMatrix matrix;
  std::vector<Column> columns;  // By the sensor's name, then by time.
  Links links;                  // Among the sensors.
  std::vector<TrackReport> reports;
  std::size_t rendezvous = 0;
  Extreme lowest;  // Of all raw values.
};

// A sensor of confidence 0 gets no entries.
GatheredMatrix gather_matrix(const ReadingSource& source, std::span<const Sensor> sensors,
                             const QuantitySettings& settings, bool with_dictionary, const RunOptions& options);

}  // namespace crowdcal
