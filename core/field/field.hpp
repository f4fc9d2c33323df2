#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/data/calibration.hpp"
#include "core/data/sensor.hpp"
#include "core/data/source.hpp"
#include "core/scene/grid.hpp"

namespace crowdcal {

struct FieldCell {
  Position centre;
  std::optional<Box> box;  // Absent for a disc of diameter `distance_m`, such as a station has.
  double value = 0;
  std::uint32_t sensors = 0;          // Behind the value; 0 where it comes from the dictionary.
  Status status = Status::kInferred;  // Of those sensors.
};

// The sensed field during one window.
struct FieldScene {
  std::int64_t start_ms = 0;
  std::vector<FieldCell> cells;
};

// The field of one quantity, a scene at a time. A visited cell takes the mean calibrated value of its best sensors:
// references before absolute ones, then inferred, then relative. With a dictionary, uploaded or the method's built-in
// one, the scene's sparse code fills in the cells that nobody visited.
class FieldReader {
 public:
  // `calibrations` has one for each sensor. It and the other arguments must outlive the reader. The scenes are those
  // that start within `span`.
  FieldReader(const ReadingSource& source, std::span<const Sensor> sensors, std::span<const Calibration> calibrations,
              const QuantitySettings& settings, TimeSpan span = {});
  ~FieldReader();

  // In order of time; nothing at the end.
  std::optional<FieldScene> next();

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace crowdcal
