#include <array>

#include "proto/json.hpp"
#include "proto/readings/json_rows.hpp"
#include "tests/fuzz/readings.hpp"

namespace crowdcal::fuzz {
namespace {

// Another library is the judge of what is JSON, and of how many rows it has.
void check_against_strict_parser(std::string_view body, const DecodeResult& result, const DecodeOptions& options) {
  // It takes a zero byte for the end of the text.
  const Result<Json> json = parse_json(body.contains('\0') ? "" : body);
  if (!json || !json->is_structured()) return;
  if (!result) return REQUIRE(result.error().too_large);
  REQUIRE(result->accepted() + result->rejected() == (json->is_array() ? json->size() : 1));
  REQUIRE(same_rows(decode_json(dump(*json), options), decode_json(dump(*json, 1), options)));
}

void check_readings(const Input& input) {
  const DecodeOptions options = decode_options(input);
  const DecodeResult result = decode_json(input.body, options);
  check_decoded(result, options);
  check_against_strict_parser(input.body, result, options);
  if (!result && result.error().too_large) return;

  std::size_t rows = 0;
  const auto failure =
      for_each_json_row(input.body, [&](std::size_t row, const JsonMembers*) { return row == ++rows; });
  REQUIRE(result ? !failure && rows == result->accepted() + result->rejected() : failure.has_value());
}

constexpr auto kParsers = std::to_array<Parser>({{"json", check_readings, true}});

}  // namespace

std::span<const Parser> parsers() { return kParsers; }

}  // namespace crowdcal::fuzz
