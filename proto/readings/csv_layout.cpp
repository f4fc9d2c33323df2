#include "proto/readings/csv_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "proto/text/plain.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kSampleRows = 30;

// "pm25" of "pm25 (ug/m3)".
std::string_view without_unit(std::string_view name) {
  const bool has_unit = name.ends_with(')') || name.ends_with(']');
  return has_unit ? trimmed(name.substr(0, name.find_last_of("(["))) : name;
}

bool says_utc(std::string_view header) {
  return std::ranges::any_of(split_list(header, " _()[]"),
                             [](const std::string& word) { return folded(word) == "utc" || folded(word) == "gmt"; });
}

bool is_clock_only(std::string_view text) {
  const std::size_t colon = text.find(':');
  return colon == 1 || colon == 2;
}

class LayoutFinder {
 public:
  LayoutFinder(const DecodeOptions& decode, const CsvOptions& options)
      : decode_(decode), vocabulary_(Vocabulary::or_default(decode.vocabulary)), layout_{.options = options} {}

  Result<CsvLayout> find(std::string_view text) && {
    Result<CsvTable> opened = open_csv(text, [&](std::string_view name) { return is_expected(name); });
    if (!opened) return std::unexpected(opened.error());
    layout_.table = *std::move(opened);
    if (!layout_.options.header.empty()) replace_header(without_bom(text));
    if (const std::optional<Failure> fault = name_columns()) return std::unexpected(*fault);
    if (const std::optional<Failure> fault = find_roles()) return std::unexpected(*fault);
    find_values();
    find_date_order();
    return std::move(layout_);
  }

 private:
  struct Named {
    std::string name;  // Empty once the column is skipped or has its use.
    bool mapped = false;
    const Vocabulary::Meaning* meaning = nullptr;
  };

  bool is_expected(std::string_view name) const {
    return layout_.renamed(name) != name || vocabulary_.find(without_unit(name)) != nullptr;
  }

  const Vocabulary::Meaning* meaning_without_unit(const Named& named) const {
    return named.meaning != nullptr || named.name.empty() ? named.meaning : vocabulary_.find(without_unit(named.name));
  }

  // The rows then start with the first that has a time in it.
  void replace_header(std::string_view text) {
    CsvTable& table = layout_.table;
    table.header = layout_.options.header;
    table.body = text;
    table.body_line = 1;
    const auto is_time = [](std::string_view field) {
      const Result<std::int64_t, TimeFault> time = parse_time(field, {});
      return time ? *time > 10'000 * kDayMs : time.error() != TimeFault::kUnreadable;
    };
    for (CsvRows row = table.rows(); row.next() && (row.size() < 2 || std::ranges::none_of(row.fields(), is_time));) {
      table.body = row.rest();
      table.body_line = row.next_line();
    }
  }

  std::optional<Failure> name_columns() {
    const CsvTable& table = layout_.table;
    if (table.header.size() > 4 * decode_.limits.value_names) {
      return Failure{fmt::format("there are more than {} columns", 4 * decode_.limits.value_names)};
    }
    columns_.reserve(table.header.size());
    layout_.uses.reserve(table.header.size());
    for (const std::string& header : table.header) {
      const std::string_view name = layout_.renamed(header);
      if (!is_utf8(name))
        return Failure{"the header " + in_quotes(name) + " is not UTF-8 text; save the file as UTF-8"};
      columns_.push_back({std::string(name), name.data() != header.data(), vocabulary_.find(name)});
      // A cell of a spreadsheet may wrap.
      std::ranges::replace_if(columns_.back().name, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    }
    skip_exported_results();
    find_long_form();
    if (layout_.parameter) return std::nullopt;  // There an option may name a parameter, not a column.

    std::vector<std::string> named = layout_.options.skipped;
    for (const CsvOptions::Mapping& mapping : layout_.options.columns) named.push_back(mapping.column);
    for (const std::string& name : named) {
      if (!table.find({name})) {
        return Failure{fmt::format("there is no column {}; the columns are {}", in_quotes(name), table.column_list())};
      }
    }
    return std::nullopt;
  }

  // An export's corrected values are not readings.
  void skip_exported_results() {
    constexpr std::string_view kEnding = "_calibrated";
    for (std::size_t column = 0; column + 1 < columns_.size(); ++column) {
      const std::string name = columns_[column].name;
      if (columns_[column].mapped || name.size() <= kEnding.size()) continue;
      const std::string stem = name.substr(0, name.size() - kEnding.size());
      if (folded(name) == folded(stem + "calibrated") && folded(columns_[column + 1].name) == folded(stem + "status")) {
        columns_[column] = columns_[column + 1] = {};
      }
    }
  }

  std::optional<std::size_t> column_named(std::string_view name) const {
    std::optional<std::size_t> found;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (same_but_for_case(columns_[column].name, name) && (!found || columns_[column].mapped)) found = column;
    }
    return found;
  }

  void find_long_form() {
    const std::optional<std::size_t> value = column_named("value");
    std::optional<std::size_t> parameter = column_named("parameter");
    if (!parameter) parameter = column_named("param");
    if (!value || !parameter) return;
    CsvRows first = layout_.table.rows();
    if (!columns_[*parameter].mapped && first.next() && parse_number(first[*parameter])) return;
    layout_.parameter = parameter;
    layout_.value.column = *value;
    columns_[*parameter] = columns_[*value] = {};
  }

  // Takes the best of the columns that could be the sensor, time, lat or lon.
  std::optional<std::size_t> take_role(FieldKind kind) {
    std::map<std::pair<int, int>, std::size_t> candidates;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const Named& named = columns_[column];
      const Vocabulary::Meaning* meaning = meaning_without_unit(named);
      if (meaning == nullptr || meaning->kind != kind) continue;
      const bool is_date = folded(without_unit(named.name)) == "date" || folded(named.name) == "dateutc";
      if (is_date) dates_.push_back(column);
      const int tier = named.mapped ? 0 : named.meaning || says_utc(named.name) ? 1 : 2;
      candidates.emplace(std::pair(is_date ? 3 : tier, meaning->rank), column);
      // "lat (error)" is a value, unless there is nothing better.
      if (is_date || named.meaning != nullptr) columns_[column] = {};
    }
    if (candidates.empty()) return std::nullopt;
    columns_[candidates.begin()->second] = {};
    return candidates.begin()->second;
  }

  std::optional<Failure> find_roles() {
    const CsvOptions& options = layout_.options;
    const auto lacks = [&](std::string_view what, const std::string& way_out) {
      return Failure{fmt::format("no column holds the {}: pass {}. The columns are {}", what, way_out,
                                 layout_.table.column_list())};
    };
    const std::optional<std::size_t> time = take_role(FieldKind::kTime);
    if (!time)
      return lacks("time", options.spell("column", "time=COLUMN") + ", or " + options.spell("header", "NAMES"));
    use_time(*time);

    const std::optional<std::size_t> sensor = take_role(FieldKind::kSensor);
    if (sensor) {
      layout_.uses.push_back({*sensor, "sensor"});
      if (!options.sensor.empty()) {
        layout_.notes.push_back(fmt::format("The column {} names the sensors; skip it to give every row to {}.",
                                            in_quotes(layout_.table.header[*sensor]), in_quotes(options.sensor)));
      }
    } else if (options.sensor.empty() && decode_.sensor.empty()) {
      return lacks("sensor", options.spell("sensor", "NAME") + " or " + options.spell("column", "sensor=COLUMN"));
    }

    const std::optional<std::size_t> lat = take_role(FieldKind::kLat);
    const std::optional<std::size_t> lon = take_role(FieldKind::kLon);
    if (lat.has_value() != lon.has_value()) {
      return lacks(lat ? "longitude" : "latitude", options.spell("column", lat ? "lon=COLUMN" : "lat=COLUMN"));
    }
    if (lat) layout_.uses.insert(layout_.uses.end(), {{*lat, "lat"}, {*lon, "lon"}});
    return std::nullopt;
  }

  void use_time(std::size_t time) {
    const std::vector<std::string>& header = layout_.table.header;
    layout_.time = time;
    std::erase(dates_, time);
    // A clock goes with the date that the user named, or else with the one in its own zone.
    const auto fit = [&](std::size_t date) {
      return std::pair(layout_.renamed(header[date]) != header[date], says_utc(header[date]) == says_utc(header[time]));
    };
    if (!dates_.empty()) layout_.date = std::ranges::max(dates_, {}, fit);
    if (says_utc(header[time])) layout_.options.times.zone = Zone();
  }

  void find_values() {
    std::vector<DecimalMark> marks(columns_.size(), layout_.options.decimal);
    if (layout_.options.decimal == DecimalMark::kUnknown) marks = layout_.table.decimal_marks();
    layout_.value.decimal = marks[layout_.value.column];

    for (std::size_t column = 0; column < columns_.size(); ++column) {
      Named& named = columns_[column];
      if (named.name.empty() || (layout_.parameter && !named.mapped && named.meaning == nullptr)) continue;
      if (named.meaning == nullptr) match_without_unit(named);
      const bool numeric = named.mapped || named.meaning != nullptr || holds_numbers(column);
      layout_.uses.push_back({column, named.name, numeric, marks[column]});
    }
  }

  void match_without_unit(Named& named) {
    const Vocabulary::Meaning* meaning = vocabulary_.find(without_unit(named.name));
    const auto is_rival = [&](const Named& other) {
      const Vocabulary::Meaning* theirs = meaning_without_unit(other);
      return &other != &named && theirs != nullptr && theirs->name == meaning->name;
    };
    if (meaning == nullptr || meaning->kind != FieldKind::kValue || std::ranges::any_of(columns_, is_rival)) return;
    layout_.notes.push_back(
        fmt::format("The column {} is read as {}.", in_quotes(named.name), in_quotes(meaning->name)));
    named = {meaning->name, false, meaning};
  }

  bool holds_numbers(std::size_t column) const {
    int lead = 0;
    CsvRows row = layout_.table.rows();
    for (std::size_t count = 0; count < kSampleRows && row.next(); ++count) {
      const std::optional<double> number = parse_number(row[column], DecimalMark::kPoint);
      lead += !number ? -1 : std::isnan(*number) ? 0 : 1;
    }
    return lead > 0;
  }

  // One 13th of the month anywhere settles the order for the whole file, unless another row says otherwise.
  void find_date_order() {
    TimeStyle& style = layout_.options.times;
    if (style.order != DateOrder::kUnknown) return;
    std::string joined;
    bool needed = false;
    CsvRows row = layout_.table.rows();
    DateOrder shown = DateOrder::kUnknown;
    for (std::size_t count = 0; (needed || count < 3) && row.next(); ++count) {
      const std::string_view text = layout_.time_text(row, joined);
      if (!needed && plain_time(text) == kBeforeAll) {
        const Result<std::int64_t, TimeFault> time = parse_time(text, style);
        needed = !time && time.error() == TimeFault::kNeedsOrder;
      }
      const DateOrder order = needed ? date_order_of(text) : DateOrder::kUnknown;
      if (order == DateOrder::kUnknown) continue;
      if (shown != DateOrder::kUnknown && order != shown) return;
      shown = order;
    }
    style.order = shown;
  }

  const DecodeOptions& decode_;
  const Vocabulary& vocabulary_;
  CsvLayout layout_;
  std::vector<Named> columns_;
  std::vector<std::size_t> dates_;
};

}  // namespace

std::string_view CsvLayout::time_text(const CsvRows& row, std::string& joined) const {
  if (!date || !is_clock_only(row[time])) return row[time];
  return joined.assign(row[*date]).append(" ").append(row[time]);
}

std::string_view CsvLayout::renamed(std::string_view name) const {
  if (options.columns.empty() && options.skipped.empty()) return name;
  const std::string key = folded(name);
  for (const CsvOptions::Mapping& mapping : options.columns) {
    if (folded(mapping.column) == key) return mapping.name;
  }
  return std::ranges::find(options.skipped, key, folded) == options.skipped.end() ? name : "";
}

Result<CsvLayout> find_layout(std::string_view text, const DecodeOptions& decode, const CsvOptions& options) {
  return LayoutFinder(decode, options).find(text);
}

}  // namespace crowdcal
