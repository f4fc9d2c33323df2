#include "proto/readings/builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "proto/readings/merge.hpp"
#include "proto/text/plain.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr std::int64_t kYear2000Ms = 946'684'800'000;
constexpr double kNoFixDegrees = -200;  // As the airrohr firmware has it.

std::string_view likely_cause(std::int64_t time_ms) {
  if (time_ms >= kYear2000Ms * 1000) return "it may be milliseconds, or a finer unit, given as seconds";
  if (time_ms >= kYear2000Ms) return "the device's clock may be wrong";
  const bool counts_days = time_ms > 36'525'000 && time_ms < 73'050'000;  // 2000 to 2100, from 1900.
  return counts_days ? "the device's clock may never have been set, or this is a spreadsheet's day number"
                     : "the device's clock may never have been set";
}

}  // namespace

BatchBuilder::BatchBuilder(const DecodeOptions& options, const CsvOptions* csv) : options_(options), csv_(csv) {}

BatchBuilder::Field& BatchBuilder::field(std::string_view spelling) {
  Known* known = last_field_ == nullptr ? nullptr : last_field_->follower;
  if (known == nullptr || known->field.spelling != spelling) {
    auto found = fields_.find(spelling);
    if (found == fields_.end()) {
      // Fields of text are not kept, so there may be more fields than values.
      if (fields_.size() >= 4 * options_.limits.value_names + 16) {
        exceed(options_.limits.value_names, "names of values");
        return last_field_->field;
      }
      found = fields_.emplace(spelling, Known{make_field(spelling)}).first;
    }
    known = &found->second;
    if (last_field_ != nullptr) last_field_->follower = known;
  }
  last_field_ = known;
  return known->field;
}

BatchBuilder::Field BatchBuilder::make_field(std::string_view spelling) {
  Field field{.spelling = std::string(spelling)};
  std::string_view name = trimmed(spelling);
  if (const Vocabulary::Meaning* meaning = Vocabulary::or_default(options_.vocabulary).find(name)) {
    field.kind = meaning->kind;
    field.rank = meaning->rank;
    field.numeric = true;
    name = meaning->name;
  } else {
    field.name_fault = name_fault(name);
  }
  if (field.kind == FieldKind::kValue) {
    field.value =
        std::ranges::find_if(values_, [&](const Value& v) { return v.column.name == name; }) - values_.begin();
    if (field.value == values_.size()) values_.push_back({.column = {std::string(name), {}}});
  }
  return field;
}

void BatchBuilder::begin_row(std::size_t row) {
  row_ = row;
  for (Slot& held : slots_) held.field = nullptr;
  time_ms_.reset();
  time_hint_ = "";
  for (const std::size_t value : pending_values_) values_[value].pending = kMissing;
  pending_values_.clear();
  error_.reset();
}

void BatchBuilder::reject_twice(const Field& field, std::string_view text) {
  reject(field.spelling,
         fmt::format("it is given twice, as {} and {}", in_quotes(slot(field.kind).text), in_quotes(text)));
}

void BatchBuilder::take_value(const Field& field, std::string_view text) {
  double number = field.decimal == DecimalMark::kComma ? kMissing : plain_number(text);
  if (std::isnan(number)) number = read_number(field, text);
  if (std::isnan(number)) return;
  Value& value = values_[field.value];
  if (field.name_fault) {
    reject(field.spelling, "its name " + *field.name_fault);
  } else if (std::isnan(value.pending)) {
    value.pending = number;
    pending_values_.push_back(field.value);
  } else if (value.pending != number) {
    reject(field.spelling,
           fmt::format("{} is given twice, as {} and {}", in_quotes(value.column.name), value.pending, number));
  }
}

double BatchBuilder::read_number(const Field& field, std::string_view text) {
  if (const std::optional<double> number = csv_ ? parse_number(text, field.decimal) : parse_number(text))
    return *number;
  if (!field.numeric) {
    values_[field.value].had_text = true;
  } else if (csv_ != nullptr && parse_number(text, DecimalMark::kComma)) {
    reject(field.spelling, fmt::format("the comma in {} may mark decimals or thousands; pass {} or {}", in_quotes(text),
                                       csv_->spell("decimal", "comma"), csv_->spell("decimal", "point")));
  } else {
    reject(field.spelling, in_quotes(text) + " is not a finite number");
  }
  return kMissing;
}

void BatchBuilder::take_time(std::int64_t time_ms, std::string_view hint) {
  time_ms_ = time_ms;
  time_hint_ = hint;
}

void BatchBuilder::reject(std::string_view field, std::string message) {
  if (!error_) error_ = RowError{row_, printable(field.substr(0, kMaxNameBytes)), std::move(message)};
}

std::string_view BatchBuilder::sensor_name() {
  if (const Slot& held = slot(FieldKind::kSensor); held.field != nullptr) return held.text;
  return csv_ != nullptr && !csv_->sensor.empty() ? csv_->sensor : options_.sensor;
}

inline std::int64_t BatchBuilder::judge_time() {
  const Slot& held = slot(FieldKind::kTime);
  if (!time_ms_ && held.field == nullptr) {
    reject("time", "the reading has no time");
    return 0;
  }
  std::int64_t time_ms = time_ms_ ? *time_ms_ : plain_time(held.text);
  if (!time_ms_ && time_ms == kBeforeAll) {
    static const TimeStyle self_contained;
    const Result<std::int64_t, TimeFault> parsed = parse_time(held.text, csv_ ? csv_->times : self_contained);
    if (!parsed) {
      reject_time(parsed.error());
      return 0;
    }
    time_ms = *parsed;
  }
  if (time_ms < kYear2000Ms || time_ms > options_.now_ms + kDayMs) reject_year(time_ms);
  return time_ms;
}

void BatchBuilder::reject_year(std::int64_t time_ms) {
  const bool has_option = csv_ != nullptr && time_ms >= kYear2000Ms * 1000;
  reject("time",
         fmt::format("{} is {}: {}{}{}", time_ms_ ? format_time(time_ms) : in_quotes(slot(FieldKind::kTime).text),
                     time_ms < kYear2000Ms ? "before 2000" : "more than a day ahead", likely_cause(time_ms), time_hint_,
                     has_option ? "; if so, pass " + csv_->spell("epoch", "ms") : ""));
}

void BatchBuilder::reject_time(TimeFault fault) {
  std::string way_out = "; write it like 2026-03-02T08:00:00Z, or as Unix seconds";
  if (fault == TimeFault::kNoSuchDate) {
    way_out = "";
  } else if (csv_ != nullptr && fault == TimeFault::kNeedsZone) {
    way_out = fmt::format("; pass {}, or another zone such as Europe/Paris", csv_->spell("zone", "UTC"));
  } else if (csv_ != nullptr && fault == TimeFault::kNeedsOrder) {
    way_out = fmt::format("; pass {} or {}", csv_->spell("dates", "dmy"), csv_->spell("dates", "mdy"));
  } else if (csv_ != nullptr && fault == TimeFault::kClockChange) {
    way_out = "; if the logger keeps one offset all year, pass it, as in " + csv_->spell("zone", "-05:00");
  }
  reject("time", describe(fault, slot(FieldKind::kTime).text) + way_out);
}

double BatchBuilder::read_degrees(const Slot& held, std::string_view name, double limit) {
  const std::optional<double> number = parse_degrees(held.text);
  if (!number || (std::abs(*number) > limit && *number != kNoFixDegrees)) {
    reject(name, fmt::format("{} is not a number of degrees from -{} to {}", in_quotes(held.text), limit, limit));
  }
  return number.value_or(kMissing);
}

inline Position BatchBuilder::judge_position() {
  const auto degrees = [&](FieldKind kind, std::string_view name, double limit) {
    const Slot& held = slot(kind);
    if (held.field == nullptr) return kMissing;
    const double plain = plain_number(held.text);
    return std::abs(plain) <= limit ? plain : read_degrees(held, name, limit);
  };
  Position position{degrees(FieldKind::kLat, "lat", 90), degrees(FieldKind::kLon, "lon", 180)};
  if (position.lat == kNoFixDegrees || position.lon == kNoFixDegrees) position = {};
  if (std::isnan(position.lat) != std::isnan(position.lon)) {
    reject(std::isnan(position.lat) ? "lat" : "lon",
           "half of the position is missing; give both lat and lon, or neither");
  }
  return csv_ != nullptr && csv_->position && !position.is_fix() ? *csv_->position : position;
}

bool BatchBuilder::add_sensor(std::string_view sensor) {
  Batch& batch = decoded_.batch;
  if (const auto known = sensor_indices_.find(sensor); known != sensor_indices_.end()) {
    batch.sensor.push_back(known->second);
  } else if (const std::optional<std::string> fault = path_name_fault(sensor)) {
    reject("sensor", sensor.empty() ? "the reading names no sensor" : "the name " + in_quotes(sensor) + " " + *fault);
  } else {
    sensor_indices_.emplace(sensor, batch.sensor_names.size());
    batch.sensor.push_back(batch.sensor_names.size());
    batch.sensor_names.emplace_back(sensor);
  }
  return !error_;
}

inline void BatchBuilder::accept(std::string_view sensor, std::int64_t time_ms, Position position) {
  Batch& batch = decoded_.batch;
  const std::size_t row = batch.rows.size();
  if (row > 0 && batch.sensor_names[batch.sensor.back()] == sensor) {
    batch.sensor.push_back(batch.sensor.back());
  } else if (!add_sensor(sensor)) {
    return;
  }
  if (row == 0) reserve_rows(batch, expected_rows_);
  batch.rows.time_ms.push_back(time_ms);
  batch.rows.lat.push_back(position.lat);
  batch.rows.lon.push_back(position.lon);

  for (const std::size_t index : pending_values_) filled_values_ += values_[index].column.values.empty() ? 1 : 0;
  if (filled_values_ > options_.limits.value_names) return exceed(options_.limits.value_names, "names of values");
  if (filled_values_ * (row + 1) > options_.limits.cells) return exceed(options_.limits.cells, "rows times names");
  for (const std::size_t index : pending_values_) {
    std::vector<double>& values = values_[index].column.values;
    if (values.empty()) values.reserve(std::min(expected_rows_, options_.limits.cells / values_.size()));
    if (values.size() < row) values.resize(row, kMissing);
    values.push_back(values_[index].pending);
  }
}

bool BatchBuilder::end_row() {
  const std::string_view sensor = sensor_name();
  if (!error_) {
    const std::int64_t time_ms = judge_time();
    const Position position = judge_position();
    const std::string_view to_time = options_.objection ? options_.objection(sensor, time_ms) : "";
    if (!to_time.empty()) reject("time", std::string(to_time));
    const std::string_view to_sensor = options_.objection_to_sensor ? options_.objection_to_sensor(sensor) : "";
    if (!to_sensor.empty()) reject("sensor", std::string(to_sensor));
    if (!error_) accept(sensor, time_ms, position);
  }
  if (error_) record_rejection(sensor);
  if (decoded_.accepted() + decoded_.rejected() > options_.limits.rows) exceed(options_.limits.rows, "rows");
  return !failure_;
}

void BatchBuilder::record_rejection(std::string_view sensor) {
  decoded_.rejected_at.push_back(decoded_.accepted());
  if (decoded_.errors.size() < options_.limits.listed_errors) decoded_.errors.push_back(*error_);
  // Garbage has a new name on every line, and must not fill the memory.
  constexpr std::size_t kMostSensors = 10'000;
  const std::string name(path_name_fault(sensor) ? options_.sensor : sensor);
  if (name.empty() || (decoded_.rejections.size() >= kMostSensors && !decoded_.rejections.contains(name))) return;
  Rejections& rejections = decoded_.rejections[name];
  ++rejections.count;
  rejections.last = *std::move(error_);
}

void BatchBuilder::exceed(std::size_t limit, std::string_view what) {
  if (!failure_)
    failure_ = DecodeFailure{fmt::format("there are more than {} {}; send fewer at once", limit, what), true};
}

DecodeResult BatchBuilder::finish() && {
  if (failure_) return std::unexpected(*failure_);
  for (Value& value : values_) {
    if (value.had_text)
      decoded_.notes.push_back(fmt::format("Text under {} is left out.", in_quotes(value.column.name)));
    if (value.column.values.empty()) continue;
    value.column.values.resize(decoded_.accepted(), kMissing);
    decoded_.batch.rows.columns.push_back(std::move(value.column));
  }
  return std::move(decoded_);
}

}  // namespace crowdcal
