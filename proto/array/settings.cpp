#include "proto/array/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/acoustic/locate.hpp"
#include "proto/array/geometry.hpp"
#include "proto/csv/table.hpp"
#include "proto/json.hpp"

namespace crowdcal {
namespace {

Anchors read_anchors(ObjectReader& array, std::size_t dimensions) {
  Anchors anchors;
  const Json* json = array.member("anchors");
  if (json == nullptr) return anchors;
  if (!json->is_object()) {
    array.refuse("anchors", "an object of positions by microphone");
    return anchors;
  }
  for (const auto& member : json->items()) {
    const Json& position = member.value();
    const std::string place = fmt::format("{}: {}", array.path_to("anchors"), in_quotes(member.key()));
    if (const std::optional<std::string> fault = name_fault(member.key())) {
      array.adopt(Failure{fmt::format("{} {}", place, *fault)});
    } else if (!position.is_array() || position.size() != dimensions ||
               !std::ranges::all_of(position, &Json::is_number)) {
      array.adopt(Failure{fmt::format("{} must be an array of {} numbers, in metres", place, dimensions)});
    } else {
      for (std::size_t axis = 0; axis < dimensions; ++axis) anchors[member.key()][axis] = position[axis].get<double>();
    }
  }
  return anchors;
}

}  // namespace

std::optional<ArraySettings> read_array_settings(ObjectReader& campaign) {
  const Json* json = campaign.member("array");
  if (json == nullptr) return std::nullopt;
  ObjectReader reader(*json, campaign.path_to("array"));
  ArraySettings settings;
  settings.dimensions = reader.integer("dimensions", 2, 3).value_or(settings.dimensions);
  settings.speed_m_per_s = reader.number("speed_m_per_s", -kInfinity, kInfinity).value_or(settings.speed_m_per_s);
  settings.clocks = reader.choice<Clocks>("clocks").value_or(settings.clocks);
  settings.method = reader.choice<ArrayMethod>("method").value_or(settings.method);
  settings.anchors = read_anchors(reader, settings.dimensions);
  campaign.adopt(reader.finish());
  campaign.adopt(check(settings));
  return settings;
}

Json array_settings_json(const ArraySettings& settings) {
  Json json;
  json["dimensions"] = settings.dimensions;
  json["speed_m_per_s"] = settings.speed_m_per_s;
  json["clocks"] = name_of(settings.clocks);
  json["method"] = name_of(settings.method);
  json["anchors"] = Json::object();
  for (const auto& [name, position] : settings.anchors)
    json["anchors"][name] = point_json(position, settings.dimensions);
  return json;
}

Result<Anchors> decode_anchors(std::string_view text, int dimensions) {
  const Result<CsvTable> table = open_csv(text, {"microphone", "x", "y", "z"});
  if (!table) return std::unexpected(table.error());
  const std::optional<std::size_t> name_column = table->find({"microphone", "mic", "sensor"});
  const std::array columns = {table->find({"x"}), table->find({"y"}), table->find({"z"})};
  if (!name_column || !columns[0] || !columns[1] || (dimensions == 3 && !columns[2])) {
    return std::unexpected(Failure{fmt::format("anchors need the columns microphone, x, y{}, but there are {}",
                                               dimensions == 3 ? " and z" : "", table->column_list())});
  }
  const std::vector<DecimalMark> marks = table->decimal_marks();
  Anchors anchors;
  CsvRows row = table->rows();
  while (row.next()) {
    const auto fail = [&](const std::string& message) {
      return Failure{fmt::format("line {}: {}", row.line(), message)};
    };
    const std::string name(row[*name_column]);
    if (row.has_text_from(table->header.size()))
      return std::unexpected(fail("the row has more fields than the header"));
    if (std::ranges::all_of(columns, [&](const auto& column) { return !column || row[*column].empty(); })) continue;
    if (const std::optional<std::string> fault = name_fault(name))
      return std::unexpected(fail("the microphone's name " + *fault));
    Point position{};
    for (int axis = 0; axis < 3; ++axis) {
      if (axis >= dimensions && (!columns[axis] || row[*columns[axis]].empty())) continue;
      position[axis] = parse_number(row[*columns[axis]], marks[*columns[axis]]).value_or(kMissing);
      if (std::isnan(position[axis]))
        return std::unexpected(fail(in_quotes(row[*columns[axis]]) + " is not a number of metres"));
    }
    if (anchors.emplace(name, position).first->second != position)
      return std::unexpected(fail(in_quotes(name) + " has two positions"));
  }
  if (row.fault()) return std::unexpected(*row.fault());
  if (anchors.empty()) return std::unexpected(Failure{"there is no anchor below the header"});
  return anchors;
}

}  // namespace crowdcal
