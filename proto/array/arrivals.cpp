#include "proto/array/arrivals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "proto/array/nanoseconds.hpp"
#include "proto/csv/field.hpp"
#include "proto/csv/table.hpp"
#include "proto/readings/json_rows.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

enum Field : std::size_t { kEvent, kMicrophone, kTime, kTimeNs, kOther };
using Row = std::array<std::string_view, kOther + 1>;

Field field_named(std::string_view name) {
  const std::string key = folded(name);
  if (key == "event") return kEvent;
  if (key == "microphone" || key == "mic" || key == "sensor") return kMicrophone;
  if (key == "time" || key == "times" || key == "time(s)") return kTime;
  return key == "timens" ? kTimeNs : kOther;
}

class ArrivalsBuilder {
 public:
  explicit ArrivalsBuilder(const DecodeOptions& options) : options_(options) {}

  // False once there are too many rows. A `fault` rejects the row.
  bool add(std::size_t number, const Row& row, DecimalMark mark, std::string_view fault) {
    const std::string_view microphone = row[kMicrophone].empty() ? options_.sensor : row[kMicrophone];
    const bool is_whole = !row[kTimeNs].empty();
    const Result<std::int64_t> time_ns = is_whole ? parse_whole_ns(row[kTimeNs]) : parse_time_ns(row[kTime], mark);
    if (!fault.empty()) {
      reject(microphone, {number, "", std::string(fault)});
    } else if (const std::optional<std::string> bad_event = name_fault(row[kEvent])) {
      reject(microphone, {number, "event", "the event's name " + *bad_event});
    } else if (const std::optional<std::string> bad_name = path_name_fault(microphone)) {
      reject(options_.sensor, {number, "microphone", "the microphone's name " + *bad_name});
    } else if (!time_ns) {
      reject(microphone, {number, is_whole ? "time_ns" : "time", time_ns.error().message});
    } else if (options_.is_arrival_erased && options_.is_arrival_erased(microphone, row[kEvent])) {
      reject(microphone, {number, "event", "this arrival has been erased, and is not taken again"});
    } else {
      decoded_.arrivals.push_back({std::string(row[kEvent]), std::string(microphone), *time_ns});
    }
    return !is_too_long();
  }

  Result<DecodedArrivals, DecodeFailure> finish() && {
    if (!is_too_long()) return std::move(decoded_);
    return std::unexpected(
        DecodeFailure{fmt::format("there are more than {} rows; send fewer at once", options_.limits.rows), true});
  }

 private:
  bool is_too_long() const { return decoded_.arrivals.size() + decoded_.rejected > options_.limits.rows; }

  void reject(std::string_view microphone, RowError error) {
    ++decoded_.rejected;
    if (decoded_.errors.size() < options_.limits.listed_errors) decoded_.errors.push_back(error);
    const std::string name(microphone);
    if (path_name_fault(name) || (decoded_.rejections.size() >= kMaxMicrophones && !decoded_.rejections.contains(name)))
      return;
    Rejections& rejections = decoded_.rejections[name];
    ++rejections.count;
    rejections.last = std::move(error);
  }

  const DecodeOptions& options_;
  DecodedArrivals decoded_;
};

std::optional<DecodeFailure> read_json(std::string_view body, ArrivalsBuilder& builder) {
  return for_each_json_row(body, [&](std::size_t number, const JsonMembers* members) {
    if (members == nullptr) return builder.add(number, {}, DecimalMark::kPoint, "an arrival must be an object");
    Row row;
    std::string_view fault;
    for (const auto& [key, text] : *members) {
      const Field field = field_named(key);
      if (field == kOther || text.empty()) continue;
      if (!row[field].empty() && row[field] != text) fault = "the arrival gives one of its fields twice";
      if (text == "{...}" || text == "[...]") fault = "an event, microphone or time must be a text or a number";
      row[field] = text;
    }
    return builder.add(number, row, DecimalMark::kPoint, fault);
  });
}

std::optional<DecodeFailure> read_csv(std::string_view body, bool has_own_name, ArrivalsBuilder& builder) {
  const Result<CsvTable> table = open_csv(body, [](std::string_view name) { return field_named(name) != kOther; });
  if (!table) return DecodeFailure{table.error().message};
  std::array<std::size_t, kOther> columns;
  columns.fill(SIZE_MAX);
  for (std::size_t column = 0; column < table->header.size(); ++column) {
    const Field field = field_named(table->header[column]);
    if (field == kOther) continue;
    if (const std::size_t earlier = std::exchange(columns[field], column); earlier != SIZE_MAX) {
      return DecodeFailure{fmt::format("the columns {} and {} mean the same; keep one",
                                       in_quotes(table->header[earlier]), in_quotes(table->header[column]))};
    }
  }
  const auto has = [&](Field field) { return columns[field] != SIZE_MAX; };
  if (!has(kEvent) || !(has(kMicrophone) || has_own_name) || !(has(kTime) || has(kTimeNs))) {
    return DecodeFailure{"arrivals need the columns event, microphone and time, but there are " + table->column_list()};
  }
  const DecimalMark mark = has(kTime) ? table->decimal_marks()[columns[kTime]] : DecimalMark::kPoint;
  CsvRows rows = table->rows();
  while (rows.next()) {
    Row row;
    std::ranges::transform(columns, row.begin(), [&](std::size_t column) { return rows[column]; });
    const bool is_comment = rows[0].starts_with('#') && !rows.has_text_from(1);
    if (is_comment || std::ranges::equal(rows.fields(), table->header)) continue;
    const bool is_wide = rows.has_text_from(table->header.size());
    if (!builder.add(rows.line(), row, mark, is_wide ? "the row has more fields than the header" : "")) break;
  }
  if (rows.fault()) return DecodeFailure{"the CSV is malformed: " + rows.fault()->message};
  return std::nullopt;
}

}  // namespace

Result<DecodedArrivals, DecodeFailure> decode_arrivals(std::string_view body, const DecodeOptions& options) {
  ArrivalsBuilder builder(options);
  const std::optional<DecodeFailure> failure =
      looks_like_json(body) ? read_json(body, builder) : read_csv(body, !options.sensor.empty(), builder);
  if (failure) return std::unexpected(*failure);
  return std::move(builder).finish();
}

void append_arrival(std::string& csv, const Arrival& arrival) {
  append_csv_text(csv, arrival.event);
  append_csv_text(csv += ',', arrival.microphone);
  csv += fmt::format(",{}\n", format_seconds(arrival.time_ns));
}

}  // namespace crowdcal
