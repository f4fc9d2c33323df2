#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "proto/readings/decode.hpp"

namespace crowdcal {

// The one place where readings are judged. A decoder hands over each row's fields as text, and the builder adds the
// row to the batch or says why not.
class BatchBuilder {
 public:
  struct Field {
    std::string spelling;
    FieldKind kind = FieldKind::kValue;
    int rank = 0;
    std::size_t value = 0;  // For kValue, an index among the builder's values.
    bool numeric = false;   // Text in it rejects the row. In other fields text is left out.
    DecimalMark decimal = DecimalMark::kPoint;
    std::optional<std::string> name_fault;
  };

  // With `csv`, numbers and times are read as spreadsheets write them, and messages name its options.
  explicit BatchBuilder(const DecodeOptions& options, const CsvOptions* csv = nullptr);

  // The field of that name, which lives as long as the builder. Fields that come in a steady order are found fastest.
  Field& field(std::string_view spelling);
  void reserve(std::size_t rows) { expected_rows_ = rows; }

  void begin_row(std::size_t row);
  // The text must last until end_row().
  void take(const Field& field, std::string_view text) {
    if (text.empty()) return;
    if (field.kind == FieldKind::kValue) return take_value(field, text);
    Slot& held = slot(field.kind);
    if (held.field == nullptr || field.rank < held.field->rank) {
      held = {&field, text};
    } else if (field.rank == held.field->rank && text != held.text) {
      reject_twice(field, text);
    }
  }
  // A time that the protocol gives as a number. `hint` ends the message if it is an impossible one.
  void take_time(std::int64_t time_ms, std::string_view hint = "");
  // The first cause is the one reported.
  [[gnu::cold]] void reject(std::string_view field, std::string message);
  // False once a limit is passed, when the decoder should stop and finish.
  bool end_row();

  // Devices call themselves by a chip or host name, but a token says who they are. Only `sensor` can gainsay it.
  bool is_overruled(const Field& field) const {
    return field.kind == FieldKind::kSensor && field.rank != Vocabulary::kOwnName && !options_.sensor.empty();
  }

  DecodeResult finish() &&;

 private:
  struct Slot {
    const Field* field = nullptr;
    std::string_view text;
  };
  struct Value {
    Column column;
    double pending = kMissing;
    bool had_text = false;
  };
  struct Known {
    Field field;
    Known* follower = nullptr;
  };
  struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
  };
  template <class T>
  using ByName = std::unordered_map<std::string, T, TextHash, std::equal_to<>>;

  Field make_field(std::string_view spelling);
  void take_value(const Field& field, std::string_view text);
  [[gnu::cold]] void reject_twice(const Field& field, std::string_view text);
  double read_number(const Field& field, std::string_view text);
  double read_degrees(const Slot& held, std::string_view name, double limit);
  Slot& slot(FieldKind kind) { return slots_[std::to_underlying(kind)]; }
  std::string_view sensor_name();
  std::int64_t judge_time();
  [[gnu::cold]] void reject_time(TimeFault fault);
  [[gnu::cold]] void reject_year(std::int64_t time_ms);
  Position judge_position();
  bool add_sensor(std::string_view sensor);
  void accept(std::string_view sensor, std::int64_t time_ms, Position position);
  [[gnu::cold]] void record_rejection(std::string_view sensor);
  [[gnu::cold]] void exceed(std::size_t limit, std::string_view what);

  const DecodeOptions& options_;
  const CsvOptions* csv_;
  ByName<Known> fields_;
  Known* last_field_ = nullptr;
  ByName<std::uint32_t> sensor_indices_;
  std::vector<Value> values_;
  std::size_t filled_values_ = 0;
  std::size_t expected_rows_ = 0;
  Decoded decoded_;
  std::optional<DecodeFailure> failure_;

  std::size_t row_ = 0;
  std::array<Slot, 4> slots_;  // For the sensor, time, lat and lon.
  std::optional<std::int64_t> time_ms_;
  std::string_view time_hint_;
  std::vector<std::size_t> pending_values_;
  std::optional<RowError> error_;
};

}  // namespace crowdcal
