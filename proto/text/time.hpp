#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/support/result.hpp"

namespace crowdcal {

std::int64_t wall_clock_ms();

// RFC 3339 in UTC, with milliseconds if there are any.
void append_time(std::string& out, std::int64_t time_ms);
std::string format_time(std::int64_t time_ms);

// RFC 3339 or Unix seconds, to the millisecond.
Result<std::int64_t> parse_time(std::string_view text);
// Also takes a bare date, as its first moment in UTC. For the ends of a span and the dates of a roster.
Result<std::int64_t> parse_time_or_date(std::string_view text);

class Zone {
 public:
  // "UTC", an offset such as "-05:00", or a name such as "Europe/Paris".
  static Result<Zone> named(std::string_view name);

  // Absent if the zone's clocks skipped that time or showed it twice.
  std::optional<std::int64_t> to_utc(std::int64_t local_ms) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;  // Null for a fixed offset.
  std::int64_t offset_ms_ = 0;
};

enum class DateOrder { kUnknown, kDayFirst, kMonthFirst, kYearFirst };

// What a file's times leave unsaid.
struct TimeStyle {
  std::optional<Zone> zone;
  DateOrder order = DateOrder::kUnknown;
  double per_second = 1;  // Of a time that is a bare number.
};

enum class TimeFault { kUnreadable, kNoSuchDate, kNeedsZone, kNeedsOrder, kClockChange };

// Unix seconds, or a date and time in any usual spelling: "2026/03/02 8:00", "2 Mar 2026 24:00", "3/2/26 8:00 PM".
Result<std::int64_t, TimeFault> parse_time(std::string_view text, const TimeStyle& style);
// For a date that does not show its order by its form, the only order in which its numbers make sense.
DateOrder date_order_of(std::string_view text);
std::string describe(TimeFault fault, std::string_view text);

}  // namespace crowdcal
