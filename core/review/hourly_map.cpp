#include "core/review/hourly_map.hpp"

#include <algorithm>
#include <functional>

#include "core/data/mean.hpp"
#include "core/support/runs.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kMostCellsAnHour = 3000;

// One sensor's unbroken stay in one cell.
struct Stay {
  Grid::Key place = 0;
  std::uint32_t sensor = 0;
  Position position;
  Mean raw;
  Mean calibrated;
};

std::vector<MapCell> cells_of(std::vector<Stay>& stays, const QuantitySettings& quantity) {
  const Mean none(quantity.scale);
  for (Grid grid(quantity.distance_m);; grid = Grid(2 * grid.diameter_m())) {
    for (Stay& stay : stays) stay.place = grid.key(stay.position);
    std::ranges::sort(stays, {}, [](const Stay& stay) { return std::pair(stay.place, stay.sensor); });
    std::vector<MapCell> cells;
    for_each_run(stays, std::mem_fn(&Stay::place), [&](std::span<const Stay> in_cell) {
      Stay all{.raw = none, .calibrated = none};
      std::uint32_t sensors = 0;
      for_each_run(in_cell, std::mem_fn(&Stay::sensor), [&](std::span<const Stay> of_sensor) {
        Stay own{.raw = none, .calibrated = none};
        for (const Stay& stay : of_sensor) {
          own.raw.add(stay.raw.get());
          own.calibrated.add(stay.calibrated.get());
        }
        all.raw.add(own.raw.get());
        all.calibrated.add(own.calibrated.get());
        ++sensors;
      });
      cells.push_back({grid.box(in_cell[0].place), all.raw.get(), all.calibrated.get(), sensors});
    });
    if (cells.size() <= kMostCellsAnHour) return cells;
  }
}

Position position_of(const Series& rows, std::size_t row, const Sensor& sensor) {
  const Position own{rows.lat[row], rows.lon[row]};
  const SensorFacts* facts = own.is_fix() ? nullptr : sensor.facts_at(rows.time_ms[row]);
  return facts == nullptr ? own : facts->position.value_or(own);
}

}  // namespace

std::vector<MapHour> hourly_map(const ReadingSource& source, std::span<const Sensor> sensors,
                                std::span<const Calibration> calibrations, const QuantitySettings& quantity,
                                std::int64_t from_ms) {
  const TimeSpan span{from_ms, from_ms + kDayMs};
  const Grid grid(quantity.distance_m);
  std::vector<MapHour> hours(kDayMs / kHourMs);
  std::vector<std::vector<Stay>> stays(hours.size());
  for (std::int64_t day = day_of(span.from_ms); day <= day_of(span.to_ms - 1); ++day) {
    for (const auto& [sensor, rows] : source.read_day(day)) {
      const Column* raw = rows.find(quantity.name);
      const Corrector correct(rows, quantity);
      for (std::size_t row = 0; raw != nullptr && row < rows.size(); ++row) {
        if (!span.contains(rows.time_ms[row]) || std::isnan(raw->values[row])) continue;
        const std::size_t hour = (rows.time_ms[row] - from_ms) / kHourMs;
        ++hours[hour].readings;
        const Position position = position_of(rows, row, sensors[sensor]);
        if (!position.is_fix() || !quantity.valid_range.contains(raw->values[row])) continue;
        const Grid::Key place = grid.key(position);
        std::vector<Stay>& so_far = stays[hour];
        if (so_far.empty() || so_far.back().place != place || so_far.back().sensor != sensor) {
          so_far.push_back({place, sensor, position, Mean(quantity.scale), Mean(quantity.scale)});
        }
        so_far.back().raw.add(raw->values[row]);
        so_far.back().calibrated.add(correct(calibrations[sensor], row));
      }
    }
  }
  for (std::size_t hour = 0; hour < hours.size(); ++hour) {
    hours[hour].from_ms = from_ms + static_cast<std::int64_t>(hour) * kHourMs;
    hours[hour].cells = cells_of(stays[hour], quantity);
  }
  return hours;
}

}  // namespace crowdcal
