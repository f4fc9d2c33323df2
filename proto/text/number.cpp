#include "proto/text/number.hpp"

#include <fast_float/fast_float.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>

#include "core/data/basics.hpp"
#include "proto/text/digits.hpp"
#include "proto/text/plain.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr auto kMissingWords =
    std::to_array<std::string_view>({"", "null", "none", "na", "n/a", "#n/a", "-", "--", "\u2013", "\u2014"});
// Stands for the spaces and apostrophes that only ever group digits.
constexpr char kGap = ' ';

// The number, if `point` can be its decimal mark and any other marks part groups of three digits.
std::optional<double> read_with(std::string text, char point) {
  const std::size_t first = text.find_first_not_of("+-");
  const std::size_t whole_end = std::min(text.find_first_of({point, 'e', 'E'}), text.size());
  const char group = point == '.' ? ',' : '.';
  const auto is_mark = [&](char c) { return c == group || c == kGap; };
  if (std::ranges::any_of(text, is_mark)) {
    if (first >= whole_end || text[first] == '0' || !is_digit(text[first])) return std::nullopt;
    for (std::size_t at = first; at < text.size(); ++at) {
      if (is_mark(text[at]) != (at < whole_end && (whole_end - at) % 4 == 0)) return std::nullopt;
    }
    std::erase_if(text, is_mark);
  }
  std::ranges::replace(text, point, '.');
  return parse_number(text);
}

// No spreadsheet writes a longer number.
bool may_be_local_number(std::string_view text) { return text.size() < 64 && !text.empty() && !is_letter(text[0]); }

// Most readings and positions were sent with a few decimals. Up to 15 digits, only one decimal reads as a given double,
// so it is also the shortest.
bool append_short_decimal(std::string& out, double value) {
  constexpr std::uint64_t kUnit = 10'000'000;
  const double size = std::abs(value);
  if (size < 1e-4 || size >= 1e8) return false;
  const auto steps = static_cast<std::uint64_t>(std::lrint(size * kUnit));
  if (static_cast<double>(steps) / kUnit != size) return false;
  std::array<char, 20> text{'-'};
  char* const point = fmt::format_to(text.data() + (value < 0 ? 1 : 0), FMT_COMPILE("{}"), steps / kUnit);
  char* end = fmt::format_to(point, FMT_COMPILE("{}"), kUnit + steps % kUnit);
  *point = '.';  // Over the 1 that kept the fraction's leading zeros.
  while (end[-1] == '0') --end;
  out.append(text.data(), (end == point + 1 ? point : end) - text.data());
  return true;
}

}  // namespace

std::string in_ascii(std::string_view text) {
  constexpr auto kReplacements = std::to_array<std::pair<std::string_view, char>>(
      {{"\u2212", '-'}, {"\u00A0", kGap}, {"\u202F", kGap}, {"\u2019", kGap}, {"'", kGap}});
  std::string result;
  while (!text.empty()) {
    // The full-width forms, U+FF0B to U+FF19, are in the order of "+" to "9".
    if (text.size() >= 3 && text.substr(0, 3) >= "\uFF0B" && text.substr(0, 3) <= "\uFF19") {
      result += static_cast<char>('+' + (text[2] - '\x8B'));
      text.remove_prefix(3);
      continue;
    }
    const auto found = std::ranges::find_if(kReplacements, [&](const auto& r) { return text.starts_with(r.first); });
    result += found == kReplacements.end() ? text.front() : found->second;
    text.remove_prefix(found == kReplacements.end() ? 1 : found->first.size());
  }
  return result;
}

[[gnu::flatten]] double plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() && !std::isinf(value) ? value : kMissing;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  if (const double value = plain_number(text); !std::isnan(value)) return value;
  double special = 0;  // NaN has many spellings, such as "-nan(ind)".
  const bool is_nan =
      fast_float::from_chars(text.data(), text.data() + text.size(), special).ptr == text.data() + text.size() &&
      std::isnan(special);
  const auto matches = [&](std::string_view word) { return same_but_for_case(word, text); };
  return is_nan || std::ranges::any_of(kMissingWords, matches) ? std::optional(kMissing) : std::nullopt;
}

std::optional<double> parse_number(std::string_view text, DecimalMark mark) {
  if (mark != DecimalMark::kComma || !text.contains('.')) {
    if (const std::optional<double> plain = parse_number(text)) return plain;
  }
  if (!may_be_local_number(text)) return std::nullopt;
  const std::string ascii = in_ascii(text);
  const std::optional<double> by_comma = read_with(ascii, ',');
  if (by_comma && mark == DecimalMark::kComma) return by_comma;
  const std::optional<double> by_point = read_with(ascii, '.');
  if (by_point && by_comma && mark == DecimalMark::kUnknown && ascii.contains(',')) return std::nullopt;
  return by_point ? by_point : by_comma;
}

std::optional<double> parse_degrees(std::string_view text) {
  if (const std::optional<double> plain = parse_number(text)) return plain;
  return parse_number(text, text.contains(',') ? DecimalMark::kComma : DecimalMark::kPoint);
}

DecimalMark decimal_mark_of(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos || !may_be_local_number(text)) return DecimalMark::kUnknown;
  const std::string ascii = in_ascii(text);
  const bool by_point = read_with(ascii, '.').has_value();
  if (by_point == read_with(ascii, ',').has_value()) return DecimalMark::kUnknown;
  return by_point ? DecimalMark::kPoint : DecimalMark::kComma;
}

void append_number(std::string& out, double value) {
  if (!std::isfinite(value)) return;
  if (append_short_decimal(out, value)) return;
  std::array<char, 32> digits;
  out.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

}  // namespace crowdcal
