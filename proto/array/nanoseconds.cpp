#include "proto/array/nanoseconds.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "proto/text/digits.hpp"
#include "proto/text/text.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr double kLargestSeconds = 4.6e9;  // The difference of any two times then fits 63 bits.

// The number that the first `count` digits spell, whatever stands between them, with zeros for those that are lacking.
std::uint64_t leading_digits(std::string_view text, int count) {
  std::uint64_t value = 0;
  for (const char c : text) {
    if (is_digit(c) && count-- > 0) value = 10 * value + (c - '0');
  }
  for (; count > 0; --count) value *= 10;
  return value;
}

// A double has too few digits, but tells the sign and the power of ten of those in the text.
std::int64_t exact_ns(std::string_view text, double seconds) {
  if (std::abs(seconds) < 1e5) return std::llround(seconds * kSecond);
  text = text.substr(0, text.find_first_of("eE"));
  text.remove_prefix(text.find_first_of("123456789"));
  const int whole_digits = 1 + std::lround(std::log10(std::abs(seconds) / (leading_digits(text, 3) / 100.0)));
  const auto size = static_cast<std::int64_t>(leading_digits(text, whole_digits + 9));
  return seconds < 0 ? -size : size;
}

// The fourth to ninth decimals of a clock time's seconds.
std::int64_t below_a_millisecond(std::string_view text) {
  const std::size_t mark = text.find_first_of(".,", text.find(':'));
  if (mark == std::string_view::npos) return 0;
  text.remove_prefix(mark + 1);
  return leading_digits(text.substr(0, text.find_first_not_of("0123456789")), 9) % 1'000'000;
}

}  // namespace

Result<std::int64_t> parse_time_ns(std::string_view text, DecimalMark mark) {
  if (const std::optional<double> seconds = parse_number(text, mark)) {
    if (std::isnan(*seconds))
      return std::unexpected(Failure{"there is no time; leave out what a microphone did not hear"});
    if (std::abs(*seconds) < kLargestSeconds) return exact_ns(in_ascii(text), *seconds);
    return std::unexpected(Failure{in_quotes(text) + " is too large for seconds; whole nanoseconds go in time_ns"});
  }
  const Result<std::int64_t> time_ms = parse_time(text);
  if (!time_ms) return std::unexpected(Failure{time_ms.error().message + ", or as seconds"});
  if (std::abs(*time_ms / 1e3) >= kLargestSeconds)
    return std::unexpected(Failure{in_quotes(text) + " is too far from 1970"});
  return *time_ms * 1'000'000 + below_a_millisecond(text);
}

Result<std::int64_t> parse_whole_ns(std::string_view text) {
  std::int64_t time_ns = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), time_ns);
  if (error != std::errc() || end != text.data() + text.size()) {
    return std::unexpected(Failure{in_quotes(text) + " is not a whole number of nanoseconds, written out in full"});
  }
  if (std::abs(static_cast<double>(time_ns)) < kLargestSeconds * kSecond) return time_ns;
  return std::unexpected(Failure{in_quotes(text) + " is more than 145 years from zero"});
}

std::string format_seconds(std::int64_t time_ns) {
  return fmt::format("{}{}.{:09}", time_ns < 0 ? "-" : "", std::abs(time_ns / kSecond), std::abs(time_ns % kSecond));
}

}  // namespace crowdcal
