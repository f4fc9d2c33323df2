#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/data/readings.hpp"

namespace crowdcal {

// The rows [first, last) of a settled series that fall on one day.
struct DayRows {
  std::int64_t day = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

inline std::size_t first_row_from(const Series& series, std::int64_t time_ms) {
  return std::ranges::lower_bound(series.time_ms, time_ms) - series.time_ms.begin();
}

inline DayRows rows_on(const Series& series, std::int64_t day) {
  return {day, first_row_from(series, day * kDayMs), first_row_from(series, (day + 1) * kDayMs)};
}

inline std::vector<DayRows> rows_by_day(const Series& series) {
  std::vector<DayRows> days;
  for (std::size_t row = 0; row < series.size(); row = days.back().last) {
    days.push_back(rows_on(series, day_of(series.time_ms[row])));
  }
  return days;
}

}  // namespace crowdcal
