#include "proto/readings/csv_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "proto/csv/table.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr auto kOptions = std::to_array<CsvOptionHelp>({
    {"sensor", "NAME", "The sensor of rows that name none"},
    {"position", "LAT,LON", "The position of rows that have none"},
    {"zone", "ZONE", "The zone of times that have none: UTC, -05:00, Europe/Paris"},
    {"dates", "dmy|mdy|ymd", "The order of dates such as 02/03/2026"},
    {"epoch", "s|ms|us|ns", "The unit of times that are bare numbers (default s)"},
    {"decimal", "point|comma", "The decimal mark, where numbers such as 1,234 do not show it"},
    {"column", "NAME=COLUMN", "Read a column as sensor, time, date, lat, lon, parameter, value or a value's name"},
    {"skip", "COLUMN", "Leave a column out"},
    {"header", "NAME,NAME,...", "The columns' names, where the header is wrong or absent; an empty name skips one"},
});

template <class T>
bool choose(T& target, std::string_view word, std::initializer_list<std::pair<std::string_view, T>> choices) {
  const auto found = std::ranges::find(choices, word, &std::pair<std::string_view, T>::first);
  if (found != choices.end()) target = found->second;
  return found != choices.end();
}

bool set_position(CsvOptions& options, std::string_view text) {
  const std::vector<std::string> parts = split_list(text, ",");
  if (parts.size() != 2) return false;
  options.position = {parse_number(parts[0]).value_or(kMissing), parse_number(parts[1]).value_or(kMissing)};
  return std::abs(options.position->lat) <= 90 && std::abs(options.position->lon) <= 180;
}

// False if the text is not of the option's form.
bool set(CsvOptions& options, std::string_view name, std::string_view text) {
  using enum DateOrder;
  if (name == "position") return set_position(options, text);
  if (name == "epoch") return choose(options.times.per_second, text, {{"s", 1}, {"ms", 1e3}, {"us", 1e6}, {"ns", 1e9}});
  if (name == "dates") {
    return choose(options.times.order, text, {{"dmy", kDayFirst}, {"mdy", kMonthFirst}, {"ymd", kYearFirst}});
  }
  if (name == "decimal") {
    return choose(options.decimal, text, {{"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}});
  }
  if (name == "sensor") {
    options.sensor = text;
    return !path_name_fault(text);
  }
  if (name == "column") {
    const std::size_t sign = text.find('=');
    if (sign == std::string_view::npos) return false;
    options.columns.push_back(
        {std::string(trimmed(text.substr(0, sign))), std::string(trimmed(text.substr(sign + 1)))});
    return !name_fault(options.columns.back().name) && !options.columns.back().column.empty();
  }
  if (name == "skip") {
    options.skipped.emplace_back(text);
    return !text.empty();
  }
  CsvRows names(text, ',');
  if (names.next()) options.header.assign(names.fields().begin(), names.fields().end());
  return !options.header.empty();
}

}  // namespace

std::string CsvOptions::spell(std::string_view option, std::string_view value) const {
  return on_command_line ? fmt::format("--{} {}", option, value) : fmt::format("?{}={}", option, value);
}

std::span<const CsvOptionHelp> csv_option_list() { return kOptions; }

Result<CsvOptions> parse_csv_options(std::span<const std::pair<std::string, std::string>> parameters) {
  CsvOptions options;
  for (const auto& [name, value] : parameters) {
    const auto known = std::ranges::find(kOptions, name, &CsvOptionHelp::name);
    if (known == kOptions.end()) {
      std::string names;
      for (const CsvOptionHelp& option : kOptions) (names += names.empty() ? "" : ", ") += option.name;
      return std::unexpected(Failure{fmt::format("there is no option {}; the options are {}", in_quotes(name), names)});
    }
    if (name == "zone") {
      // In a query, the plus of an offset arrives as a space.
      const bool lost_plus = value.size() > 1 && value[0] == ' ' && is_digit(value[1]);
      const Result<Zone> zone = Zone::named(lost_plus ? fmt::format("+{}", value.substr(1)) : value);
      if (!zone) return std::unexpected(zone.error());
      options.times.zone = *zone;
    } else if (!set(options, name, trimmed(value))) {
      return std::unexpected(
          Failure{fmt::format("the option {} takes {}, not {}", name, known->value, in_quotes(value))});
    }
  }
  return options;
}

}  // namespace crowdcal
