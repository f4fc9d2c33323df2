#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/readings.hpp"
#include "proto/decode_failure.hpp"
#include "proto/readings/csv_options.hpp"
#include "proto/readings/vocabulary.hpp"

namespace crowdcal {

struct DecodeLimits {
  std::size_t rows = 1'000'000;
  std::size_t value_names = 256;
  std::size_t cells = 16'000'000;  // Rows times value names, which is what a batch takes in memory.
  std::size_t listed_errors = 100;

  // For a user's own files.
  static DecodeLimits generous() { return {.rows = 4'000'000'000, .value_names = 4096, .cells = SIZE_MAX}; }
};

struct DecodeOptions {
  std::int64_t now_ms = 0;                 // Bounds the times, and stands in where a protocol may leave them out.
  std::string_view sensor;                 // The token's own sensor, for rows that name none.
  const Vocabulary* vocabulary = nullptr;  // Null for a campaign without settings.
  DecodeLimits limits;
  unsigned threads = 1;  // For a large CSV file.
  // If given, it says why a sensor may have no reading at a time, or nothing if it may.
  std::function<std::string_view(std::string_view sensor, std::int64_t time_ms)> objection;
  // If given, it says the same of a sensor at any time.
  std::function<std::string_view(std::string_view sensor)> objection_to_sensor;
  // If given, it picks arrivals to reject because they have been erased.
  std::function<bool(std::string_view microphone, std::string_view event)> is_arrival_erased;
};

struct RowError {
  std::size_t row = 0;  // From 1: the line of CSV or line protocol, or the place among JSON readings.
  std::string field;
  std::string message;
};

struct Rejections {
  std::size_t count = 0;
  RowError last;
};

// Every row sent is either in the batch or rejected.
struct Decoded {
  Batch batch;                                   // Its sensors are those with an accepted row.
  std::vector<std::size_t> rejected_at;          // For each rejected row, how many were accepted before it.
  std::vector<RowError> errors;                  // Of the first rejected rows.
  std::map<std::string, Rejections> rejections;  // By sensor, for the rejected rows that had one.
  std::vector<std::string> notes;                // What was left out or assumed, such as a column of text.

  std::size_t accepted() const { return batch.rows.size(); }
  std::size_t rejected() const { return rejected_at.size(); }
};

using DecodeResult = Result<Decoded, DecodeFailure>;

// One object, an array of them, or JSON lines.
DecodeResult decode_json(std::string_view body, const DecodeOptions& options);
DecodeResult decode_csv(std::string_view body, const DecodeOptions& options, const CsvOptions& csv = {});
// JSON if it starts as JSON does, or else CSV. Clients label their bodies too loosely for the label to decide.
DecodeResult decode_readings(std::string_view body, const DecodeOptions& options, const CsvOptions& csv = {});

// The nanoseconds in one unit of InfluxDB's `precision`, by its v1 or v2 name. An empty one is nanoseconds.
Result<std::int64_t> precision_ns(std::string_view precision);
// A line that cannot be parsed is a rejected row, as in InfluxDB 1.
DecodeResult decode_line_protocol(std::string_view body, const DecodeOptions& options, std::int64_t unit_ns = 1);

// One report of Sensor.Community's airrohr firmware, dated `now_ms`. Without a token's sensor, the chip names it.
DecodeResult decode_airrohr(std::string_view body, const DecodeOptions& options);

}  // namespace crowdcal
