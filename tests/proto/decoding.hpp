#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "proto/readings/decode.hpp"
#include "proto/settings.hpp"

namespace crowdcal {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Parameters = std::vector<std::pair<std::string, std::string>>;

inline constexpr std::int64_t kMorningMs = 1'772'438'410'000;  // 2026-03-02T08:00:10Z
inline constexpr std::int64_t kNowMs = 1'798'761'600'000;      // 2027-01-01T00:00:00Z

// Of a campaign that measures pm25.
inline DecodeOptions campaign(std::string_view own_sensor = "") {
  static const Vocabulary vocabulary(*decode_settings(
      R"({"quantities": {"pm25": {"aliases": ["SDS_P2", "pm2.5"], "covariates": ["humidity"]}},
          "aliases": {"sensor": ["bike"]}})"));
  return {.now_ms = kNowMs, .sensor = own_sensor, .vocabulary = &vocabulary};
}

inline DecodeResult csv(std::string_view text, const Parameters& parameters = {}) {
  return decode_csv(text, campaign(), *parse_csv_options(parameters));
}

// All that was decoded, as lines to compare: the accepted rows, then the errors, or else the failure.
inline std::vector<std::string> lines(const DecodeResult& result) {
  if (!result) return {"failure: " + result.error().message};
  std::vector<std::string> all;
  const Series& rows = result->batch.rows;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::string line = result->batch.sensor_names[result->batch.sensor[row]] + " " + format_time(rows.time_ms[row]);
    if (!std::isnan(rows.lat[row])) line += fmt::format(" @{},{}", rows.lat[row], rows.lon[row]);
    for (const Column& column : rows.columns) {
      if (!std::isnan(column.values.at(row))) line += fmt::format(" {}={}", column.name, column.values[row]);
    }
    all.push_back(line);
  }
  for (const RowError& error : result->errors)
    all.push_back(fmt::format("row {} {}: {}", error.row, error.field, error.message));
  return all;
}

// A line that starts one way and has the other words in it.
inline testing::Matcher<std::string> says(const std::string& start, const std::string& words) {
  return AllOf(testing::StartsWith(start), HasSubstr(words));
}

template <class T, class Error>
std::string failure_of(const Result<T, Error>& result) {
  return result ? "no failure" : result.error().message;
}

}  // namespace crowdcal
