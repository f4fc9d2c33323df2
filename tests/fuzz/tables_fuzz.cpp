#include <algorithm>
#include <array>
#include <cmath>

#include "proto/array/arrivals.hpp"
#include "proto/array/nanoseconds.hpp"
#include "proto/array/settings.hpp"
#include "proto/csv/field.hpp"
#include "proto/csv/table.hpp"
#include "proto/dictionary.hpp"
#include "proto/roster.hpp"
#include "proto/text/plain.hpp"
#include "proto/text/text.hpp"
#include "tests/fuzz/readings.hpp"

namespace crowdcal::fuzz {
namespace {

bool is_on_earth(Position position) { return std::abs(position.lat) <= 90 && std::abs(position.lon) <= 180; }
bool is_finite(double value) { return std::isfinite(value); }

void check_roster(const Input& input) {
  const Result<Roster> roster = decode_roster(input.body);
  if (!is_taken(roster)) return;
  std::ranges::for_each(roster->notes, check_message);
  Sensor sensor;
  for (const RosterEntry& entry : roster->entries) {
    REQUIRE(!name_fault(entry.sensor) && !name_fault(entry.model.value_or("none")));
    REQUIRE(!entry.position || (is_on_earth(*entry.position) && entry.position->is_fix() && !entry.mobile));
    REQUIRE(entry.averaging_ms.value_or(0) >= 0 && entry.averaging_ms.value_or(0) <= 31 * kDayMs);
    for (const std::string& name : entry.role_quantities.value_or(std::vector<std::string>()))
      REQUIRE(!name_fault(name));
    apply_entry(entry, decode_options(input).now_ms, sensor);
  }
  REQUIRE(std::ranges::adjacent_find(sensor.history, std::greater_equal{}, &SensorFacts::from_ms) ==
          sensor.history.end());
}

void check_arrivals(const Input& input) {
  const DecodeOptions options = decode_options(input);
  const auto decoded = decode_arrivals(input.body, options);
  if (!is_taken(decoded)) return;
  REQUIRE(decoded->arrivals.size() + decoded->rejected <= options.limits.rows);
  check_errors(decoded->errors, decoded->rejected, options.limits);
  std::string exported(kArrivalsHeader);
  for (const Arrival& arrival : decoded->arrivals) append_arrival(exported, arrival);
  const auto again = decode_arrivals(exported, options);
  REQUIRE(again && again->arrivals == decoded->arrivals);
}

// A dictionary is stored as it is encoded.
void check_dictionary(const Input& input) {
  const auto dictionary = decode_dictionary(input.body);
  if (!is_taken(dictionary)) return;
  REQUIRE(dictionary->values.size() == dictionary->positions.size() * dictionary->atom_names.size());
  REQUIRE(!dictionary->values.empty() && std::ranges::all_of(dictionary->values, is_finite));
  REQUIRE(std::ranges::all_of(dictionary->positions, is_on_earth));
  const auto again = decode_dictionary(encode_dictionary(*dictionary));
  REQUIRE(again && again->atom_names == dictionary->atom_names);
  REQUIRE(again->positions == dictionary->positions && again->values == dictionary->values);
}

void check_anchors(const Input& input) {
  const Result<Anchors> anchors = decode_anchors(input.body, input.has("flat") ? 2 : 3);
  if (!is_taken(anchors)) return;
  REQUIRE(!anchors->empty());
  for (const auto& [name, point] : *anchors) REQUIRE(!name_fault(name) && std::ranges::all_of(point, is_finite));
}

void check_number(const Input& input) {
  const std::optional<double> plain = parse_number(input.body);
  for (const DecimalMark mark : {DecimalMark::kUnknown, DecimalMark::kPoint, DecimalMark::kComma}) {
    const std::optional<double> number = parse_number(input.body, mark);
    REQUIRE(!plain || mark == DecimalMark::kComma || (number && same_number(*number, *plain)));
    if (!number) continue;
    std::string written;
    append_number(written, *number);
    REQUIRE(same_number(parse_number(written).value_or(kInfinity), *number) && !std::isinf(*number));
  }
  const DecimalMark shown = decimal_mark_of(input.body);
  REQUIRE(shown == DecimalMark::kUnknown || parse_number(input.body, shown));
  REQUIRE(!std::isinf(parse_degrees(input.body).value_or(0)));
}

void check_nanoseconds(std::string_view text) {
  const Result<std::int64_t> time_ns = parse_time_ns(text, DecimalMark::kUnknown);
  if (!is_taken(time_ns)) return;
  const Result<std::int64_t> again = parse_time_ns(format_seconds(*time_ns));
  REQUIRE(again && *again == *time_ns);
  const Result<std::int64_t> time_ms = parse_time(text);
  REQUIRE(time_ms && std::abs(*time_ms - floor_divide(*time_ns, 1'000'000)) <= 1);
}

// The options are the zone.
void check_time(const Input& input) {
  constexpr TimeSpan kFourDigitYears{-719'528 * kDayMs, 2'932'897 * kDayMs};
  const Result<Zone> zone = Zone::named(input.options);
  TimeStyle style{.zone = is_taken(zone) ? std::optional(*zone) : std::nullopt};
  for (const DateOrder order : {date_order_of(input.body), DateOrder::kMonthFirst, DateOrder::kYearFirst}) {
    style.order = order;
    const Result<std::int64_t, TimeFault> time_ms = parse_time(input.body, style);
    if (!time_ms) check_message(describe(time_ms.error(), input.body));
    if (!time_ms || !kFourDigitYears.contains(*time_ms)) continue;
    const Result<std::int64_t> again = parse_time(format_time(*time_ms));
    REQUIRE(again && *again == *time_ms);
  }
  const Result<std::int64_t> time_ms = parse_time_or_date(input.body);
  const std::int64_t quick_ms = plain_time(input.body);
  REQUIRE(quick_ms == kBeforeAll || (time_ms && *time_ms == quick_ms));
  is_taken(time_ms);
  check_nanoseconds(input.body);
}

void check_name(const Input& input) {
  check_message(in_quotes(input.body));
  REQUIRE(trimmed(trimmed(input.body)) == trimmed(input.body));
  if (name_fault(input.body)) return;
  std::string line;
  append_csv_text(line, input.body);
  REQUIRE(!looks_like_formula(line) || line.starts_with('\''));
  CsvRows row(line, ',');
  REQUIRE(row.next() && row.size() == 1 && row[0] == input.body && !row.next());
}

constexpr auto kParsers = std::to_array<Parser>({{"roster", check_roster, true},
                                                 {"arrivals", check_arrivals, true},
                                                 {"dictionary", check_dictionary, true},
                                                 {"anchors", check_anchors, true},
                                                 {"number", check_number},
                                                 {"time", check_time},
                                                 {"name", check_name}});

}  // namespace

std::span<const Parser> parsers() { return kParsers; }

}  // namespace crowdcal::fuzz
