#include "proto/array/geometry.hpp"

#include <fmt/format.h>

#include "proto/array/nanoseconds.hpp"
#include "proto/csv/field.hpp"
#include "proto/json.hpp"
#include "proto/text/number.hpp"

namespace crowdcal {
namespace {

Json point_or_null(const std::optional<Point>& point, int dimensions) {
  return point ? point_json(*point, dimensions) : Json();
}

Json number_or_null(double value) { return std::isfinite(value) ? Json(value) : Json(); }

// Seconds are for people, and nanoseconds lose nothing.
void put_time(Json& json, const std::string& seconds_key, const std::string& ns_key,
              std::optional<std::int64_t> time_ns) {
  json[seconds_key] = time_ns ? Json(*time_ns / kSecondNs) : Json();
  json[ns_key] = or_null(time_ns);
}

Json event_json(const LocatedEvent& event, int dimensions) {
  Json json;
  json["event"] = event.name;
  put_time(json, "time", "time_ns", event.time_ns);
  json["direction"] = point_or_null(event.direction, dimensions);
  if (event.position) json["position"] = point_json(*event.position, dimensions);
  if (!event.reason.empty()) json["reason"] = event.reason;
  return json;
}

Json microphone_json(const LocatedMicrophone& microphone, int dimensions) {
  Json json;
  json["microphone"] = microphone.name;
  json["position"] = point_or_null(microphone.position, dimensions);
  json["error_m"] = number_or_null(microphone.error_m);
  if (!microphone.reason.empty()) json["reason"] = microphone.reason;
  if (microphone.is_anchor) json["anchor"] = true;
  if (microphone.clock_offset_ns) put_time(json, "clock_offset_s", "clock_offset_ns", microphone.clock_offset_ns);
  json["heard"] = microphone.heard;
  json["outliers"] = microphone.outliers;
  return json;
}

Json summary_json(const Geometry& geometry) {
  Json json;
  json["dimensions"] = geometry.dimensions;
  json["field"] = std::isnan(geometry.noise_m) ? Json() : Json(geometry.near_field ? "near" : "far");
  json["noise_m"] = number_or_null(geometry.noise_m);
  json["warnings"] = geometry.warnings;
  Json events = Json::array();
  for (const LocatedEvent& event : geometry.events) events.push_back(event_json(event, geometry.dimensions));
  json["events"] = std::move(events);
  return json;
}

// Adds members to an encoded object that has some.
std::string with_members(std::string_view object, std::string_view members) {
  return fmt::format("{},{}}}", object.substr(0, object.size() - 1), members);
}

}  // namespace

Json point_json(const Point& point, int dimensions) { return std::vector(point.begin(), point.begin() + dimensions); }

Json geometry_json(const Geometry& geometry) {
  Json json = summary_json(geometry);
  Json microphones = Json::array();
  for (const LocatedMicrophone& one : geometry.microphones)
    microphones.push_back(microphone_json(one, geometry.dimensions));
  json["microphones"] = std::move(microphones);
  return json;
}

std::string encode_microphone(const LocatedMicrophone& microphone, int dimensions) {
  return dump(microphone_json(microphone, dimensions));
}

std::string encode_geometry_summary(const Geometry& geometry) { return dump(summary_json(geometry)); }

std::string join_geometry(std::string_view summary, std::span<const std::string> microphones) {
  return with_members(summary, fmt::format(R"("microphones":[{}])", fmt::join(microphones, ",")));
}

std::string with_run(std::string_view object, const RecordContext& context) {
  return with_members(object, fmt::format(R"("run":{},"computed_at":{})", dump(or_null(context.run)),
                                          dump(time_json(context.computed_at_ms.value_or(kBeforeAll)))));
}

std::string geometry_csv(const Geometry& geometry) {
  std::string csv = fmt::format("microphone,x,y,{}error_m,clock_offset_s,heard,outliers,reason\n",
                                geometry.dimensions == 3 ? "z," : "");
  for (const LocatedMicrophone& microphone : geometry.microphones) {
    append_csv_text(csv, microphone.name);
    for (int axis = 0; axis < geometry.dimensions; ++axis) {
      append_number(csv += ',', microphone.position ? (*microphone.position)[axis] : kMissing);
    }
    append_number(csv += ',', microphone.error_m);
    csv += fmt::format(",{},{},{},", microphone.clock_offset_ns ? format_seconds(*microphone.clock_offset_ns) : "",
                       microphone.heard, microphone.outliers);
    append_csv_text(csv, microphone.reason);
    csv += '\n';
  }
  return csv;
}

}  // namespace crowdcal
