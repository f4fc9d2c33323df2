#include "proto/readings/vocabulary.hpp"

#include <initializer_list>

#include "proto/text/text.hpp"

namespace crowdcal {

Vocabulary::Vocabulary(const Settings& settings) {
  // Whoever comes first keeps a name.
  const auto add = [&](std::string_view spelling, const Meaning& meaning) {
    meanings_.emplace(folded(spelling), meaning);
  };
  const auto add_alias = [&](std::string_view alias, std::string_view name) {
    const Meaning& meaning = *find(name);
    add(alias, {meaning.kind, meaning.name, kAlias});
  };
  const auto add_usual = [&](std::string_view name, std::initializer_list<std::string_view> spellings) {
    Meaning meaning = *find(name);
    meaning.rank = kUsual;
    for (const std::string_view spelling : spellings) {
      add(spelling, meaning);
      ++meaning.rank;
    }
  };

  add("sensor", {FieldKind::kSensor, "sensor"});
  add("time", {FieldKind::kTime, "time"});
  add("lat", {FieldKind::kLat, "lat"});
  add("lon", {FieldKind::kLon, "lon"});
  for (const QuantitySettings& quantity : settings.quantities) add(quantity.name, {.name = quantity.name});
  for (const QuantitySettings& quantity : settings.quantities) {
    for (const std::string& covariate : quantity.covariates) add(covariate, {.name = covariate});
    for (const std::string& alias : quantity.aliases) add_alias(alias, quantity.name);
  }
  for (const auto& [name, aliases] : settings.aliases) {
    add(name, {.name = name});
    for (const std::string& alias : aliases) add_alias(alias, name);
  }
  add_usual("sensor", {"sensor_id", "sensor_name", "sensor_index", "device", "device_id", "node", "station"});
  add_usual("time", {"utc", "time_utc", "timestamp_utc", "datetime_utc", "utc_datetime", "timestamp", "datetime",
                     "date/time", "created_at", "date_utc", "date"});
  add_usual("lat", {"latitude", "gps_lat"});
  add_usual("lon", {"longitude", "lng", "long", "gps_lon"});
}

const Vocabulary::Meaning* Vocabulary::find(std::string_view name) const {
  const auto found = meanings_.find(folded(name));
  return found == meanings_.end() ? nullptr : &found->second;
}

const Vocabulary& Vocabulary::or_default(const Vocabulary* vocabulary) {
  static const Vocabulary without_settings;
  return vocabulary == nullptr ? without_settings : *vocabulary;
}

}  // namespace crowdcal
