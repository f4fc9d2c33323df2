#include "core/data/source.hpp"

#include <algorithm>

namespace crowdcal {

MemorySource::MemorySource(const Batch& batch) : series_(split_by_sensor(batch)) {
  for (std::uint32_t sensor = 0; sensor < series_.size(); ++sensor) {
    settle(series_[sensor]);
    const std::vector<std::int64_t>& times = series_[sensor].time_ms;
    for (std::size_t first = 0; first < times.size();) {
      const std::int64_t day = day_of(times[first]);
      const std::size_t last = std::ranges::lower_bound(times, (day + 1) * kDayMs) - times.begin();
      days_[day].push_back({sensor, first, last});
      first = last;
    }
  }
}

std::vector<std::int64_t> MemorySource::days() const {
  std::vector<std::int64_t> days;
  days.reserve(days_.size());
  for (const auto& entry : days_) days.push_back(entry.first);
  return days;
}

std::vector<SensorSeries> MemorySource::read_day(std::int64_t day) const {
  std::vector<SensorSeries> parts;
  const auto found = days_.find(day);
  if (found == days_.end()) return parts;
  for (const Rows& rows : found->second) {
    parts.push_back({.sensor = rows.sensor});
    parts.back().series.append(series_[rows.sensor], rows.first, rows.last);
  }
  return parts;
}

}  // namespace crowdcal
