#include <algorithm>
#include <array>

#include "proto/text/text.hpp"
#include "tests/fuzz/readings.hpp"

namespace crowdcal::fuzz {
namespace {

// Those that are neither blank nor comments.
std::size_t lines_with_a_row(std::string_view body) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = body.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;) {
    count += body[at] == '#' ? 0 : 1;
    at = body.find('\n', at);
  }
  return count;
}

// The first option is the precision.
void check_line_protocol(const Input& input) {
  const Result<std::int64_t> unit_ns = precision_ns(input.options.substr(0, input.options.find(' ')));
  if (!is_taken(unit_ns)) return;
  const DecodeOptions options = decode_options(input);
  const DecodeResult result = decode_line_protocol(input.body, options, *unit_ns);
  check_decoded(result, options);
  if (!result) return REQUIRE(result.error().too_large);
  // Only a string can join two lines into one row.
  const std::size_t rows = result->accepted() + result->rejected();
  const std::size_t lines = lines_with_a_row(without_bom(input.body));
  REQUIRE(input.body.find('"') == std::string_view::npos ? rows == lines : rows <= lines);
  REQUIRE(same_rows(result, decode_line_protocol(std::string(input.body) + "\n", options, *unit_ns)));
}

void check_airrohr(const Input& input) {
  const DecodeOptions options = decode_options(input);
  const DecodeResult result = decode_airrohr(input.body, options);
  check_decoded(result, options);
  REQUIRE(!result || result->accepted() + result->rejected() == 1);
}

constexpr auto kParsers = std::to_array<Parser>({{"lines", check_line_protocol, true}, {"airrohr", check_airrohr}});

}  // namespace

std::span<const Parser> parsers() { return kParsers; }

}  // namespace crowdcal::fuzz
