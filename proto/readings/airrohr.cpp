#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "proto/json.hpp"
#include "proto/readings/builder.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

// The firmware repeats its last fix for as long as it sees no sky. This is two of its usual periods.
constexpr std::int64_t kFreshFixMs = 300'000;

// The firmware names a value by its module and then its kind. Without a module, P1 and P2 are particle counts.
std::string_view usual_name(std::string_view type) {
  constexpr auto kEndings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"_P0", "pm1"},
      {"_P1", "pm10"},
      {"_P2", "pm25"},
      {"_temperature", "temperature"},
      {"_humidity", "humidity"},
      {"_pressure", "pressure"},
      {"_co2_ppm", "co2"},
      {"_noise_LAeq", "noise"},
  });
  const auto found = std::ranges::find_if(kEndings, [&](const auto& ending) { return type.ends_with(ending.first); });
  return found == kEndings.end() ? type : found->second;
}

bool is_about_the_device(std::string_view type) {
  constexpr auto kTypes = std::to_array<std::string_view>({"samples", "min_micro", "max_micro", "interval", "signal",
                                                           "GPS_height", "GPS_timestamp", "GPS_date", "GPS_time"});
  return std::ranges::find(kTypes, type) != kTypes.end();
}

std::string text_of(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return "";
  return found->is_string() ? std::string(trimmed(found->get_ref<const std::string&>())) : dump(*found);
}

struct Entry {
  std::string type;
  std::string text;
};

bool is_fix_stale(const std::vector<Entry>& entries, std::int64_t now_ms) {
  const auto stamp = std::ranges::find(entries, "GPS_timestamp", &Entry::type);
  if (stamp == entries.end()) return false;
  const Result<std::int64_t, TimeFault> time_ms = parse_time(stamp->text, {.zone = Zone()});
  // A receiver that does not know the date yet gives 1970.
  return time_ms && *time_ms > kDayMs && now_ms - *time_ms > kFreshFixMs;
}

}  // namespace

DecodeResult decode_airrohr(std::string_view body, const DecodeOptions& options) {
  if (body.size() > (1 << 16)) return std::unexpected(DecodeFailure{"an airrohr report has at most 65536 bytes", true});
  const Result<Json> report = parse_json(body);
  if (!report) return std::unexpected(DecodeFailure{report.error().message});
  const auto values = report->find("sensordatavalues");
  if (values == report->end() || !values->is_array()) {
    return std::unexpected(DecodeFailure{"an airrohr report must have the array \"sensordatavalues\""});
  }
  std::vector<Entry> entries;
  for (const Json& value : *values) entries.push_back({text_of(value, "value_type"), text_of(value, "value")});
  const bool stale = is_fix_stale(entries, options.now_ms);

  BatchBuilder builder(options);
  builder.begin_row(1);
  builder.take_time(options.now_ms);
  std::string chip;
  for (const std::string family : {"esp8266", "esp32"}) {
    if (const std::string id = text_of(*report, (family + "id").c_str()); !id.empty()) (chip = family + "-") += id;
  }
  if (options.sensor.empty()) builder.take(builder.field("sensor"), chip);

  // The campaign's own names and aliases come first. Of two modules of one kind, the second keeps the firmware's name.
  std::set<std::size_t> taken;
  for (const Entry& entry : entries) {
    const BatchBuilder::Field& field = builder.field(entry.type);
    if (field.numeric && field.kind == FieldKind::kValue) taken.insert(field.value);
  }
  for (const Entry& entry : entries) {
    const BatchBuilder::Field* field = &builder.field(entry.type);
    if (!field->numeric && is_about_the_device(entry.type)) continue;
    if (stale && (field->kind == FieldKind::kLat || field->kind == FieldKind::kLon)) continue;
    if (const BatchBuilder::Field& usual = builder.field(usual_name(entry.type));
        !field->numeric && !taken.contains(usual.value)) {
      field = &usual;
    }
    if (field->kind == FieldKind::kValue) taken.insert(field->value);
    builder.take(*field, entry.text);
  }
  builder.end_row();
  return std::move(builder).finish();
}

}  // namespace crowdcal
