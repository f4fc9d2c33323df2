#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace crowdcal {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Times are milliseconds since 1970, in UTC.
inline constexpr std::int64_t kHourMs = 3'600'000;
inline constexpr std::int64_t kDayMs = 24 * kHourMs;
inline constexpr std::int64_t kBeforeAll = std::numeric_limits<std::int64_t>::min();
inline constexpr std::int64_t kAfterAll = std::numeric_limits<std::int64_t>::max();

constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t step) {
  return value / step - (value % step < 0 ? 1 : 0);
}

constexpr std::int64_t day_of(std::int64_t time_ms) { return floor_divide(time_ms, kDayMs); }

struct Position {
  double lat = kMissing;
  double lon = kMissing;

  // Receivers without a fix report 0,0.
  bool is_fix() const { return !std::isnan(lat) && !std::isnan(lon) && (lat != 0 || lon != 0); }
  bool operator==(const Position&) const = default;
};

// Both ends are inside.
struct Range {
  double low = -kInfinity;
  double high = kInfinity;

  bool contains(double value) const { return value >= low && value <= high; }
  bool operator==(const Range&) const = default;
};

struct TimeSpan {
  std::int64_t from_ms = kBeforeAll;
  std::int64_t to_ms = kAfterAll;  // The first moment outside.

  bool contains(std::int64_t time_ms) const { return time_ms >= from_ms && time_ms < to_ms; }
  bool operator==(const TimeSpan&) const = default;
};

}  // namespace crowdcal
