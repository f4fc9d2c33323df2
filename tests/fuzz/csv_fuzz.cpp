#include <algorithm>
#include <array>

#include "proto/text/text.hpp"
#include "tests/fuzz/readings.hpp"

namespace crowdcal::fuzz {
namespace {

// Those written as NAME=VALUE, between ampersands.
Result<CsvOptions> csv_options(const Input& input) {
  std::vector<std::pair<std::string, std::string>> parameters;
  for (const std::string& option : split_list(input.options, "&")) {
    const std::size_t sign = option.find('=');
    if (sign != std::string::npos) parameters.emplace_back(option.substr(0, sign), option.substr(sign + 1));
  }
  return parse_csv_options(parameters);
}

// Only inside quotes does a line break not end a row.
std::string as_saved_on_windows(std::string_view body) {
  const bool keeps_breaks = body.find_first_of("\"\r") != std::string_view::npos;
  std::string text = "\uFEFF";
  for (const char c : without_bom(body)) (text += c == '\n' && !keeps_breaks ? "\r" : "") += c;
  return text;
}

void check_readings(const Input& input) {
  const Result<CsvOptions> csv = csv_options(input);
  if (!is_taken(csv)) return;
  const DecodeOptions options = decode_options(input);
  const DecodeResult result = decode_csv(input.body, options, *csv);
  check_decoded(result, options);
  if (!result) return;
  const std::size_t breaks = std::ranges::count(input.body, '\n') + std::ranges::count(input.body, '\r');
  REQUIRE(result->accepted() + result->rejected() <= breaks + 1);
  REQUIRE(result->errors.empty() || result->errors.back().row <= breaks + 1);
  // A zero byte near the start is the sign of UTF-16, and longer line ends would move it.
  if (input.body.contains('\0')) return;
  REQUIRE(same_rows(result, decode_csv(as_saved_on_windows(input.body), options, *csv)));
}

constexpr auto kParsers = std::to_array<Parser>({{"csv", check_readings, true}});

}  // namespace

std::span<const Parser> parsers() { return kParsers; }

}  // namespace crowdcal::fuzz
