#include "proto/text/time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "core/data/basics.hpp"
#include "proto/text/number.hpp"
#include "proto/text/plain.hpp"
#include "proto/text/text.hpp"
#include "proto/text/time_scanner.hpp"

namespace crowdcal {
namespace {

namespace chrono = std::chrono;

Result<std::int64_t, TimeFault> from_count(std::string_view text, const TimeStyle& style) {
  const std::optional<double> count = parse_number(text, DecimalMark::kUnknown);
  if (!count || std::isnan(*count)) return std::unexpected(TimeFault::kUnreadable);
  // Finer digits are cut off, as a date's are. The margin is the rounding error of a present-day time in a double.
  return static_cast<std::int64_t>(std::clamp(std::floor(*count * (1000 / style.per_second) + 5e-4), -4e18, 4e18));
}

Result<std::int64_t, TimeFault> midnight_ms(const WrittenDate& date, DateOrder order) {
  const auto [first, second, third] = date.numbers;
  if (order == DateOrder::kUnknown) return std::unexpected(TimeFault::kNeedsOrder);
  int year = order == DateOrder::kYearFirst ? first : third;
  const unsigned month = order == DateOrder::kMonthFirst ? first : second;
  const unsigned day = order == DateOrder::kYearFirst ? third : order == DateOrder::kDayFirst ? first : second;
  if (date.short_year) year += year < 70 ? 2000 : 1900;
  const chrono::year_month_day civil{chrono::year(year), chrono::month(month), chrono::day(day)};
  if (month > 12 || day > 31 || !civil.ok()) return std::unexpected(TimeFault::kNoSuchDate);
  return chrono::sys_days(civil).time_since_epoch().count() * kDayMs;
}

Result<std::int64_t> explained(const Result<std::int64_t, TimeFault>& time, std::string_view text) {
  if (time) return *time;
  return std::unexpected(Failure{describe(time.error(), text) + "; write it like 2026-03-02T08:00:00Z"});
}

}  // namespace

std::int64_t wall_clock_ms() {
  return chrono::floor<chrono::milliseconds>(chrono::system_clock::now()).time_since_epoch().count();
}

void append_time(std::string& out, std::int64_t time_ms) {
  constexpr std::int64_t kYear0Ms = -719'528 * kDayMs;
  constexpr std::int64_t kYear10000Ms = 2'932'897 * kDayMs;
  time_ms = std::clamp(time_ms, kYear0Ms, kYear10000Ms - 1);
  const chrono::year_month_day date(chrono::sys_days(chrono::days(day_of(time_ms))));
  const auto ms = static_cast<unsigned>(time_ms - day_of(time_ms) * kDayMs);

  auto text = std::to_array("0000-00-00T00:00:00.000");
  const auto put = [&](std::size_t last, unsigned value) {
    for (; value != 0; value /= 10) text[last--] = static_cast<char>('0' + value % 10);
  };
  put(3, static_cast<int>(date.year()));
  put(6, static_cast<unsigned>(date.month()));
  put(9, static_cast<unsigned>(date.day()));
  put(12, ms / 3'600'000);
  put(15, ms / 60'000 % 60);
  put(18, ms / 1000 % 60);
  put(22, ms % 1000);
  out.append(text.data(), ms % 1000 == 0 ? 19 : 23);
  out += 'Z';
}

std::string format_time(std::int64_t time_ms) {
  std::string text;
  append_time(text, time_ms);
  return text;
}

[[gnu::flatten]] std::int64_t plain_time(std::string_view text) {
  constexpr std::string_view kLowest = "0000-00-00T00:00:00Z";
  constexpr std::string_view kHighest = "9999-19-39T29:59:59Z";
  if (text.size() != kLowest.size()) return kBeforeAll;
  unsigned char strays = 0;
  for (std::size_t at = 0; at < kLowest.size(); ++at) {
    strays |= text[at] < kLowest[at];
    strays |= text[at] > kHighest[at];
  }
  const auto pair = [&](std::size_t at) { return 10 * (text[at] - '0') + text[at + 1] - '0'; };
  if (strays != 0 || pair(11) > 23) return kBeforeAll;
  const auto day_ms = midnight_ms({{100 * pair(0) + pair(2), pair(5), pair(8)}}, DateOrder::kYearFirst);
  return day_ms ? *day_ms + ((pair(11) * 60 + pair(14)) * 60 + pair(17)) * 1000 : kBeforeAll;
}

Result<std::int64_t, TimeFault> parse_time(std::string_view text, const TimeStyle& style) {
  TimeScanner scanner(text);
  const std::optional<WrittenDate> date = scanner.date();
  if (!date) return from_count(text, style);
  const std::optional<std::int64_t> clock_ms = scanner.clock_ms();
  const std::optional<std::int64_t> offset_ms = scanner.offset_ms();
  if (!clock_ms || !scanner.at_end()) return std::unexpected(TimeFault::kUnreadable);

  // A date with dots is day first wherever it is used, unless the user knows better.
  const DateOrder assumed = style.order == DateOrder::kUnknown && date->dotted ? DateOrder::kDayFirst : style.order;
  const Result<std::int64_t, TimeFault> day_ms =
      midnight_ms(*date, date->order == DateOrder::kUnknown ? assumed : date->order);
  if (!day_ms) return day_ms;
  if (offset_ms) return *day_ms + *clock_ms - *offset_ms;
  if (!style.zone) return std::unexpected(TimeFault::kNeedsZone);
  const std::optional<std::int64_t> utc_ms = style.zone->to_utc(*day_ms + *clock_ms);
  if (!utc_ms) return std::unexpected(TimeFault::kClockChange);
  return *utc_ms;
}

Result<std::int64_t> parse_time(std::string_view text) { return explained(parse_time(text, {}), text); }

Result<std::int64_t> parse_time_or_date(std::string_view text) {
  const bool has_clock = text.find_first_of(":T") != std::string_view::npos;
  return explained(parse_time(text, {.zone = has_clock ? std::nullopt : std::optional(Zone())}), text);
}

DateOrder date_order_of(std::string_view text) {
  const std::optional<WrittenDate> date = TimeScanner(text).date();
  if (!date || date->order != DateOrder::kUnknown) return DateOrder::kUnknown;
  if (midnight_ms(*date, DateOrder::kDayFirst)) {
    // 25/03/26 may as well start with its year.
    return date->numbers[0] > 12 && !date->short_year ? DateOrder::kDayFirst : DateOrder::kUnknown;
  }
  return date->numbers[1] > 12 && midnight_ms(*date, DateOrder::kMonthFirst) ? DateOrder::kMonthFirst
                                                                             : DateOrder::kUnknown;
}

std::string describe(TimeFault fault, std::string_view text) {
  constexpr auto kFaults = std::to_array<std::string_view>({
      "is not a time",
      "is not a day of the calendar",
      "has no time zone",
      "may have the day or the month first",
      "was skipped or shown twice when the zone's clocks changed",
  });
  return fmt::format("{} {}", in_quotes(text), kFaults.at(static_cast<std::size_t>(fault)));
}

}  // namespace crowdcal
