#include "proto/api/publication.hpp"

#include <utility>

#include "proto/csv/field.hpp"
#include "proto/json.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

constexpr std::int64_t kDayS = kDayMs / 1000;

Json rules_json(const PublicRules& rules) {
  return {{"cell_m", rules.cell_m},           {"period_s", rules.period_ms / 1000},
          {"delay_s", rules.delay_ms / 1000}, {"min_sensors", rules.min_sensors},
          {"trim_m", rules.trim_m},           {"stop_s", rules.stop_ms / 1000}};
}

Json quantity_json(const QuantitySettings& quantity) { return {{"quantity", quantity.name}, {"unit", quantity.unit}}; }

}  // namespace

Result<PublicRules> decode_public_rules(std::string_view text) {
  const Result<Json> json = parse_json(trimmed(text).empty() ? "{}" : text);
  if (!json) return std::unexpected(json.error());
  ObjectReader reader(*json, "");
  const PublicRules usual;
  const auto duration = [&](std::string_view key, std::int64_t low_s, std::int64_t high_s, std::int64_t usual_ms) {
    return 1000 * reader.integer(key, low_s, high_s).value_or(usual_ms / 1000);
  };
  const PublicRules rules{.cell_m = reader.number("cell_m", 100, 100'000).value_or(usual.cell_m),
                          .period_ms = duration("period_s", 900, kDayS, usual.period_ms),
                          .delay_ms = duration("delay_s", 3600, 366 * kDayS, usual.delay_ms),
                          .min_sensors = reader.integer("min_sensors", 3, 1000).value_or(usual.min_sensors),
                          .trim_m = reader.number("trim_m", 100, 10'000).value_or(usual.trim_m),
                          .stop_ms = duration("stop_s", 60, 1800, usual.stop_ms)};
  if (kDayMs % rules.period_ms != 0) reader.refuse("period_s", "a whole part of a day, such as 3600 or 86400");
  if (std::optional<Failure> fault = reader.finish()) return std::unexpected(*fault);
  return rules;
}

std::string encode_public_rules(const PublicRules& rules) { return dump(rules_json(rules)); }

std::string encode_public_index(const PublicRules& rules, std::span<const QuantitySettings> quantities,
                                const PublicDays& days) {
  Json list = Json::array();
  for (const QuantitySettings& quantity : quantities) {
    Json dates = Json::array();
    if (const auto found = days.find(quantity.name); found != days.end()) {
      for (const std::int64_t day : found->second) dates.push_back(format_time(day * kDayMs).substr(0, 10));
    }
    list.emplace_back(quantity_json(quantity))["days"] = std::move(dates);
  }
  return dump({{"rules", rules_json(rules)}, {"quantities", std::move(list)}});
}

std::string encode_participation(const Participation& participation) {
  Json quantities = Json::array();
  for (const QuantitySettings& quantity : participation.quantities) quantities.push_back(quantity_json(quantity));
  return dump({{"quantities", std::move(quantities)},
               {"rules", participation.rules ? rules_json(*participation.rules) : Json()},
               {"approved", participation.approved},
               {"fixed", participation.fixed},
               {"shown_alone", participation.shown_alone}});
}

void PublicWriter::begin(std::string& out) const {
  out += format_ == ExportFormat::kCsv ? "quantity,unit,from,to,south,west,north,east,value,sd,status,kind\n"
                                       : R"({"type":"FeatureCollection","features":[)";
}

void PublicWriter::write(std::string& out, const QuantitySettings& quantity, std::span<const PublicCell> cells) {
  constexpr std::string_view kRow = "{0},{1},{2},{3:.6f},{4:.6f},{5:.6f},{6:.6f},{7},{8},{9},{10}\n";
  constexpr std::string_view kFeature =
      "\n"
      R"({{"type":"Feature","geometry":{{"type":"Polygon","coordinates":[[[{4:.6f},{3:.6f}],[{6:.6f},{3:.6f}],)"
      R"([{6:.6f},{5:.6f}],[{4:.6f},{5:.6f}],[{4:.6f},{3:.6f}]]]}},"properties":{{{0},"from":"{1}","to":"{2}",)"
      R"("value":{7},"sd":{8},"status":"{9}","kind":"{10}"}}}})";
  const bool csv = format_ == ExportFormat::kCsv;
  std::string names;
  if (csv) {
    append_csv_text(names, quantity.name);
    append_csv_text(names += ',', quantity.unit);
  } else {
    names = fmt::format(R"("quantity":{},"unit":{})", dump(quantity.name), dump(quantity.unit));
  }
  for (const PublicCell& cell : cells) {
    if (std::exchange(has_cells_, true) && !csv) out += ',';
    fmt::format_to(std::back_inserter(out), fmt::runtime(csv ? kRow : kFeature), names,
                   format_time(cell.period.from_ms), format_time(cell.period.to_ms), cell.box.lat.low, cell.box.lon.low,
                   cell.box.lat.high, cell.box.lon.high, cell.value, cell.sd, name_of(cell.status),
                   cell.alone ? "fixed" : "crowd");
  }
}

void PublicWriter::end(std::string& out) const {
  if (format_ == ExportFormat::kGeoJson) out += "\n]}\n";
}

}  // namespace crowdcal
