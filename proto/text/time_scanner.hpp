#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "proto/text/text.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {

struct WrittenDate {
  std::array<int, 3> numbers{};
  DateOrder order = DateOrder::kUnknown;  // Known if the year comes first or the month is named.
  bool short_year = false;
  bool dotted = false;
};

// Takes a date, a clock time and an offset from the front of a text, in their usual spellings.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  bool at_end() const { return at_ == end_; }

  std::optional<WrittenDate> date() {
    Part first = part();
    if (first.digits == 0 && first.value == 0 && take(',') + skip_spaces() > 0) first = part();  // A weekday.
    if (first.digits == 8 && peek() == 'T') {
      return WrittenDate{{first.value / 10000, first.value / 100 % 100, first.value % 100}, DateOrder::kYearFirst};
    }
    const char mark = peek();
    if (first.digits > 4 || !date_gap()) return std::nullopt;
    const Part second = part();
    if (!date_gap()) return std::nullopt;
    const Part third = part();
    if (!first.found() || !second.found() || second.digits > 2 || third.digits == 0 || third.digits > 4) return {};

    WrittenDate date{{first.value, second.value, third.value}};
    date.dotted = mark == '.';
    date.short_year = first.digits <= 2 && third.digits <= 2;
    if (first.digits == 4) {
      date.order = DateOrder::kYearFirst;
    } else if (first.digits == 0 || second.digits == 0) {
      date.order = first.digits == 0 ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
    }
    return date;
  }

  // Since midnight: 0 if there is no clock time, and absent if it is a wrong one.
  std::optional<std::int64_t> clock_ms() {
    if (!take('T') && !take('t') && !take('_')) take(',');
    skip_spaces();
    if (!is_digit(peek())) return 0;
    int hour = number(2).value;
    const bool colons = take(':');
    const Part minute = number(2);
    const bool has_seconds = colons ? take(':') : is_digit(peek());
    const Part second = has_seconds ? number(2) : Part{0, 2};
    const int ms = has_seconds && (take('.') || take(',')) ? fraction_ms() : 0;
    if (minute.digits != 2 || second.digits != 2 || minute.value > 59 || second.value > 60) return std::nullopt;

    skip_spaces();
    if (const bool afternoon = take_word("pm"); afternoon || take_word("am")) {
      if (hour > 12) return std::nullopt;
      hour = hour % 12 + (afternoon ? 12 : 0);
    }
    const std::int64_t total = ((hour * 60 + minute.value) * 60 + second.value) * std::int64_t{1000} + ms;
    if (hour >= 24 && total != 86'400'000) return std::nullopt;
    return total;
  }

  // Absent if there is none. What is not an offset is left untaken.
  std::optional<std::int64_t> offset_ms() {
    skip_spaces();
    const bool is_utc = take('Z') || take('z') || take_word("utc") || take_word("gmt");
    const char* sign = at_;
    if (take('+') || take('-')) {
      const Part hours = number(2);
      take(':');
      const Part minutes = number(2);
      if (hours.digits > 0 && hours.value < 24 && minutes.digits != 1 && minutes.value < 60) {
        return (*sign == '-' ? -1 : 1) * (hours.value * 60 + minutes.value) * std::int64_t{60'000};
      }
      at_ = sign;
    }
    return is_utc ? std::optional<std::int64_t>(0) : std::nullopt;
  }

 private:
  struct Part {
    int value = 0;
    int digits = 0;  // 0 for a month's name.

    bool found() const { return digits > 0 || value > 0; }
  };

  char peek() const { return at_ == end_ ? '\0' : *at_; }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  bool take_word(std::string_view word) {
    if ((peek() | 0x20) != word[0]) return false;
    if (!same_but_for_case(std::string_view(at_, end_).substr(0, word.size()), word)) return false;
    at_ += word.size();
    return true;
  }

  int skip_spaces() {
    int count = 0;
    while (!is_plain(peek()) && (take(' ') || take_bytes("\u00A0") || take_bytes("\u202F"))) ++count;
    return count;
  }

  bool take_bytes(std::string_view bytes) {
    if (!std::string_view(at_, end_).starts_with(bytes)) return false;
    at_ += bytes.size();
    return true;
  }

  bool date_gap() { return (take('-') || take('/') || take('.') || take(',')) + skip_spaces() > 0; }

  Part number(int most_digits) {
    Part result;
    for (; result.digits < most_digits && is_digit(peek()); ++result.digits) {
      result.value = result.value * 10 + (*at_++ - '0');
    }
    return result;
  }

  int fraction_ms() {
    Part ms = number(3);
    for (; ms.digits < 3; ++ms.digits) ms.value *= 10;
    while (is_digit(peek())) ++at_;
    return ms.value;
  }

  // A number, or a word, which has a value if it is an English month.
  Part part() {
    if (!is_letter(peek())) return number(9);
    static constexpr auto kMonths =
        std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                         "september", "october", "november", "december"});
    const char* start = at_;
    while (is_letter(peek())) ++at_;
    const std::string_view word(start, at_);
    const auto month = std::ranges::find_if(kMonths, [&](std::string_view name) {
      return word.size() >= 3 && same_but_for_case(name.substr(0, word.size()), word);
    });
    return {month == kMonths.end() ? 0 : static_cast<int>(month - kMonths.begin()) + 1, 0};
  }

  const char* at_;
  const char* end_;
};

}  // namespace crowdcal
