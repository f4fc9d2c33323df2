#include "proto/roster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "proto/csv/table.hpp"
#include "proto/json.hpp"
#include "proto/readings/vocabulary.hpp"
#include "proto/text/text.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kMaxEntries = 100'000;
constexpr auto kKeys = std::to_array<std::string_view>(
    {"sensor", "role", "quantities", "model", "lat", "lon", "mobile", "averaging_s", "stamp", "from", "event"});

// A row of either format, as the text under each key that it fills.
using Row = std::map<std::string, std::string, std::less<>>;

class EntryReader {
 public:
  EntryReader(const Row& row, DecimalMark decimal) : row_(row), decimal_(decimal) {}

  Result<RosterEntry> read() && {
    entry_.sensor = text("sensor").value_or("");
    if (const std::optional<std::string> fault = path_name_fault(entry_.sensor))
      return std::unexpected(Failure{"the sensor's name " + *fault});
    entry_.role = choice<Role>("role");
    entry_.stamp = choice<Stamp>("stamp");
    read_quantities();
    if (const std::optional<double> seconds = number("averaging_s", 0, 31 * 86'400)) {
      entry_.averaging_ms = std::llround(*seconds * 1000);
    }
    entry_.model = text("model");
    if (const auto fault = name_fault(entry_.model.value_or("none"))) fault_ = Failure{"the model's name " + *fault};
    read_place();
    read_date();
    if (fault_) return std::unexpected(*fault_);
    return std::move(entry_);
  }

 private:
  std::optional<std::string> text(std::string_view key) const {
    const auto found = row_.find(key);
    return found == row_.end() ? std::nullopt : std::optional(found->second);
  }

  void refuse(std::string_view key, std::string_view expected) {
    if (!fault_) fault_ = Failure{fmt::format("{} must be {}, not {}", key, expected, in_quotes(*text(key)))};
  }

  template <class Enum>
  std::optional<Enum> choice(std::string_view key) {
    if (!text(key)) return std::nullopt;
    const std::optional<Enum> value = named<Enum>(*text(key));
    if (!value) refuse(key, fmt::format("{}", fmt::join(kNames<Enum>, " or ")));
    return value;
  }

  std::optional<double> number(std::string_view key, double low, double high) {
    const std::string given = text(key).value_or("");
    const std::optional<double> value = key == "averaging_s" ? parse_number(given, decimal_) : parse_degrees(given);
    if (!value || *value < low || *value > high) refuse(key, fmt::format("a plain number from {} to {}", low, high));
    return value && Range{low, high}.contains(*value) ? value : std::nullopt;
  }

  void read_quantities() {
    if (!text("quantities")) return;
    entry_.role_quantities = split_list(*text("quantities"), ",;|\n");
    for (const std::string& name : *entry_.role_quantities) {
      if (const auto fault = name_fault(name)) fault_ = Failure{"the quantity " + in_quotes(name) + " " + *fault};
    }
  }

  void read_place() {
    const std::optional<double> lat = number("lat", -90, 90);
    const std::optional<double> lon = number("lon", -180, 180);
    if (lat.has_value() != lon.has_value() && !fault_) fault_ = Failure{"give both lat and lon, or neither"};
    if (lat && lon && Position{*lat, *lon}.is_fix()) entry_.position = Position{*lat, *lon};

    const std::string mobile = folded(text("mobile").value_or("no"));
    entry_.mobile = mobile == "true" || mobile == "yes" || mobile == "1";
    if (!entry_.mobile && mobile != "false" && mobile != "no" && mobile != "0") refuse("mobile", "true or false");
    if (entry_.mobile && entry_.position) refuse("mobile", "false for a sensor with a position");
  }

  void read_date() {
    if (const std::optional<std::string> event = text("event")) {
      entry_.new_hardware = folded(*event) == "swap" || folded(*event) == "cleaning";
      if (!entry_.new_hardware) refuse("event", "swap or cleaning");
    }
    if (!text("from")) return;
    const Result<std::int64_t> from_ms = parse_time_or_date(*text("from"));
    if (!from_ms) {
      fault_ = Failure{"from: " + from_ms.error().message};
    } else if (day_of(*from_ms) < 3652 || day_of(*from_ms) > 84'000) {
      refuse("from", "a date from 1980 to 2199");
    } else {
      entry_.from_ms = *from_ms;
    }
  }

  const Row& row_;
  DecimalMark decimal_;
  RosterEntry entry_;
  std::optional<Failure> fault_;
};

std::optional<Failure> add_entry(Roster& roster, const Row& row, DecimalMark decimal, std::size_t number) {
  if (roster.entries.size() == kMaxEntries) return Failure{fmt::format("a roster has at most {} rows", kMaxEntries)};
  Result<RosterEntry> entry = EntryReader(row, decimal).read();
  if (!entry) return Failure{fmt::format("row {}: {}", number, entry.error().message)};
  roster.entries.push_back(*std::move(entry));
  return std::nullopt;
}

// The roster's key for a name in any usual spelling, or empty.
std::string_view key_for(std::string_view name) {
  const Vocabulary::Meaning* meaning = Vocabulary::or_default(nullptr).find(name);
  const auto found = std::ranges::find(kKeys, meaning ? meaning->name : folded(name), folded);
  return found == kKeys.end() ? "" : *found;
}

Result<Row> row_of(const Json& object) {
  if (!object.is_object()) return std::unexpected(Failure{"a sensor must be an object"});
  Row row;
  for (const auto& [name, value] : object.items()) {
    const std::string key(key_for(name));
    if (key.empty())
      return std::unexpected(
          Failure{fmt::format("unknown key {}; the keys are {}", in_quotes(name), fmt::join(kKeys, ", "))});
    if (key == "quantities" && value.is_array() && std::ranges::all_of(value, &Json::is_string)) {
      row[key] = fmt::format("{}", fmt::join(value.get<std::vector<std::string>>(), "\n"));
    } else if (value.is_structured()) {
      return std::unexpected(Failure{key + " cannot be " + in_quotes(dump(value))});
    } else if (!value.is_null()) {
      const std::string text = value.is_string() ? std::string(trimmed(value.get<std::string>())) : dump(value);
      if (!text.empty()) row[key] = text;
    }
  }
  return row;
}

Result<Roster> decode_json_roster(std::string_view text) {
  Result<Json> json = parse_json(text);
  if (!json) return std::unexpected(json.error());
  const Json list = json->is_array() ? *std::move(json) : Json::array({*json});
  Roster roster;
  for (const Json& object : list) {
    const std::size_t number = roster.entries.size() + 1;
    const Result<Row> row = row_of(object);
    if (!row) return std::unexpected(Failure{fmt::format("row {}: {}", number, row.error().message)});
    if (const std::optional<Failure> fault = add_entry(roster, *row, DecimalMark::kPoint, number))
      return std::unexpected(*fault);
  }
  return roster;
}

Result<Roster> decode_csv_roster(std::string_view text) {
  const Result<CsvTable> table = open_csv(text, [](std::string_view name) { return !key_for(name).empty(); });
  if (!table) return std::unexpected(table.error());
  Roster roster;
  std::map<std::string_view, std::size_t> columns;
  for (const std::string_view key : kKeys) {
    if (const std::optional<std::size_t> column = table->find({key})) columns[key] = *column;
  }
  for (std::size_t column = 0; column < table->header.size(); ++column) {
    const std::string& name = table->header[column];
    if (name.empty() || (!key_for(name).empty() && columns.emplace(key_for(name), column).first->second == column))
      continue;
    roster.notes.push_back(fmt::format("The column {} is left out.", in_quotes(name)));
  }
  if (!columns.contains("sensor"))
    return std::unexpected(Failure{"there is no column \"sensor\"; the columns are " + table->column_list()});

  const DecimalMark decimal =
      columns.contains("averaging_s") ? table->decimal_marks()[columns["averaging_s"]] : DecimalMark::kUnknown;
  CsvRows fields = table->rows();
  while (fields.next()) {
    const bool is_remark = fields[0].starts_with("# ") || fields[0].starts_with("```");
    if (is_remark || std::ranges::equal(fields.fields(), table->header)) continue;
    if (fields.has_text_from(table->header.size())) {
      return std::unexpected(Failure{fmt::format("row {} has more fields than the header", fields.line())});
    }
    Row row;
    for (const auto& [key, column] : columns) {
      if (!fields[column].empty()) row.emplace(key, fields[column]);
    }
    if (const std::optional<Failure> fault = add_entry(roster, row, decimal, fields.line()))
      return std::unexpected(*fault);
  }
  if (fields.fault()) return std::unexpected(*fields.fault());
  return roster;
}

}  // namespace

Result<Roster> decode_roster(std::string_view text) {
  return looks_like_json(text) ? decode_json_roster(text) : decode_csv_roster(text);
}

}  // namespace crowdcal
