#include "tests/fuzz/readings.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "proto/settings.hpp"
#include "proto/text/text.hpp"

namespace crowdcal::fuzz {
namespace {

constexpr std::int64_t kYear2000Ms = 946'684'800'000;
constexpr std::int64_t kNowMs = 1'798'761'600'000;  // 2027-01-01T00:00:00Z

void check_batch(const Batch& batch, const DecodeOptions& options) {
  const Series& rows = batch.rows;
  REQUIRE(batch.sensor.size() == rows.size() && rows.lat.size() == rows.size() && rows.lon.size() == rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    REQUIRE(batch.sensor[row] < batch.sensor_names.size());
    REQUIRE(rows.time_ms[row] >= kYear2000Ms && rows.time_ms[row] <= options.now_ms + kDayMs);
    const bool has_no_position = std::isnan(rows.lat[row]) && std::isnan(rows.lon[row]);
    REQUIRE(has_no_position || (std::abs(rows.lat[row]) <= 90 && std::abs(rows.lon[row]) <= 180));
  }
  REQUIRE(std::set(batch.sensor.begin(), batch.sensor.end()).size() == batch.sensor_names.size());
  std::set<std::string_view> sensors;
  for (const std::string& name : batch.sensor_names) REQUIRE(!name_fault(name) && sensors.insert(name).second);

  std::set<std::string_view> names = {"sensor", "time", "lat", "lon"};
  for (const Column& column : rows.columns) {
    REQUIRE(!name_fault(column.name) && names.insert(column.name).second);
    REQUIRE(column.values.size() == rows.size());
    REQUIRE(std::ranges::none_of(column.values, [](double value) { return std::isinf(value); }));
    REQUIRE(std::ranges::any_of(column.values, [](double value) { return std::isfinite(value); }));
  }
  REQUIRE(rows.columns.size() <= options.limits.value_names);
  REQUIRE(rows.columns.size() * rows.size() <= options.limits.cells);
}

bool same_numbers(const std::vector<double>& one, const std::vector<double>& other) {
  return std::ranges::equal(one, other, same_number);
}

}  // namespace

DecodeOptions decode_options(const Input& input) {
  static const Vocabulary vocabulary(*decode_settings(
      R"({"quantities": {"pm25": {"aliases": ["SDS_P2", "pm2.5"], "covariates": ["humidity"]}},
          "aliases": {"sensor": ["bike"], "time": ["when"]}})"));
  constexpr DecodeLimits kTight{.rows = 6, .value_names = 3, .cells = 10, .listed_errors = 2};
  return {.now_ms = kNowMs,
          .sensor = input.has("own") ? "mine" : "",
          .vocabulary = input.has("bare") ? nullptr : &vocabulary,
          .limits = input.has("tight") ? kTight : DecodeLimits{},
          .objection = [](std::string_view sensor, std::int64_t) { return sensor == "erased" ? "it is erased" : ""; },
          .is_arrival_erased = [](std::string_view microphone, std::string_view) { return microphone == "erased"; }};
}

void check_errors(std::span<const RowError> errors, std::size_t rejected, const DecodeLimits& limits) {
  REQUIRE(errors.size() == std::min(rejected, limits.listed_errors));
  std::size_t last_row = 0;
  for (const RowError& error : errors) {
    REQUIRE(error.row > last_row);
    last_row = error.row;
    check_message(error.field + error.message);
  }
}

void check_decoded(const DecodeResult& result, const DecodeOptions& options) {
  if (!is_taken(result)) return;
  check_batch(result->batch, options);
  check_errors(result->errors, result->rejected(), options.limits);
  REQUIRE(result->accepted() + result->rejected() <= options.limits.rows);
  REQUIRE(std::ranges::is_sorted(result->rejected_at));
  REQUIRE(result->rejected() == 0 || result->rejected_at.back() <= result->accepted());
  std::size_t named_rejections = 0;
  for (const auto& [sensor, rejections] : result->rejections) {
    REQUIRE(!name_fault(sensor) && rejections.count > 0);
    named_rejections += rejections.count;
  }
  REQUIRE(named_rejections <= result->rejected());
  std::ranges::for_each(result->notes, check_message);
}

bool same_series(const Series& one, const Series& other) {
  const auto same_column = [](const Column& mine, const Column& theirs) {
    return mine.name == theirs.name && same_numbers(mine.values, theirs.values);
  };
  return one.time_ms == other.time_ms && same_numbers(one.lat, other.lat) && same_numbers(one.lon, other.lon) &&
         std::ranges::equal(one.columns, other.columns, same_column);
}

bool same_batch(const Batch& one, const Batch& other) {
  return one.sensor_names == other.sensor_names && one.sensor == other.sensor && same_series(one.rows, other.rows);
}

bool same_rows(const DecodeResult& one, const DecodeResult& other) {
  if (!one || !other) return !one && !other;
  return same_batch(one->batch, other->batch) && one->rejected_at == other->rejected_at;
}

}  // namespace crowdcal::fuzz
