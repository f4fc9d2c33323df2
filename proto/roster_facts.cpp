#include <algorithm>

#include "proto/json.hpp"
#include "proto/roster.hpp"

namespace crowdcal {
namespace {

// The facts that start at that time. New ones begin as a copy of those before.
std::vector<SensorFacts>::iterator facts_from(Sensor& sensor, std::int64_t from_ms) {
  const auto place = std::ranges::lower_bound(sensor.history, from_ms, {}, &SensorFacts::from_ms);
  if (place != sensor.history.end() && place->from_ms == from_ms) return place;
  SensorFacts facts = place == sensor.history.begin() ? SensorFacts{} : *(place - 1);
  facts.from_ms = from_ms;
  facts.new_hardware = false;
  return sensor.history.insert(place, std::move(facts));
}

// The fact holds until its next change.
template <class T>
void set_fact(Sensor& sensor, T SensorFacts::* fact, const T& value, std::optional<std::int64_t> from_ms,
              std::int64_t now_ms) {
  const auto is_unknown = [&](const SensorFacts& facts) { return facts.*fact == T{}; };
  if (!from_ms) from_ms = std::ranges::all_of(sensor.history, is_unknown) ? kBeforeAll : now_ms;
  const SensorFacts* current = sensor.facts_at(*from_ms);
  if (current == nullptr ? value == T{} : value == current->*fact) return;
  const auto first = facts_from(sensor, *from_ms);
  const auto has_changed = [&](const SensorFacts& facts) { return facts.*fact != (*first).*fact; };
  std::for_each(first, std::find_if(first, sensor.history.end(), has_changed),
                [&](SensorFacts& facts) { facts.*fact = value; });
}

void add_facts(Json& json, const SensorFacts& facts) {
  json["model"] = facts.model.empty() ? Json() : Json(facts.model);
  json["lat"] = facts.position ? Json(facts.position->lat) : Json();
  json["lon"] = facts.position ? Json(facts.position->lon) : Json();
}

}  // namespace

void apply_entry(const RosterEntry& entry, std::int64_t now_ms, Sensor& sensor) {
  sensor.name = entry.sensor;
  sensor.role = entry.role.value_or(sensor.role);
  if (entry.role_quantities) sensor.role_quantities = *entry.role_quantities;
  sensor.averaging_ms = entry.averaging_ms.value_or(sensor.averaging_ms);
  sensor.stamp = entry.stamp.value_or(sensor.stamp);
  if (entry.model) set_fact(sensor, &SensorFacts::model, *entry.model, entry.from_ms, now_ms);
  if (entry.position || entry.mobile) set_fact(sensor, &SensorFacts::position, entry.position, entry.from_ms, now_ms);
  if (entry.new_hardware) facts_from(sensor, entry.from_ms.value_or(now_ms))->new_hardware = true;
}

Json sensor_json(const Sensor& sensor) {
  Json json;
  json["sensor"] = sensor.name;
  json["role"] = name_of(sensor.role);
  json["quantities"] = sensor.role_quantities;
  json["averaging_s"] = static_cast<double>(sensor.averaging_ms) / 1000;
  json["stamp"] = name_of(sensor.stamp);
  add_facts(json, sensor.history.empty() ? SensorFacts{} : sensor.history.back());
  json["history"] = Json::array();
  for (const SensorFacts& facts : sensor.history) {
    Json& entry = json["history"].emplace_back();
    entry["from"] = time_json(facts.from_ms);
    add_facts(entry, facts);
    entry["new_hardware"] = facts.new_hardware;
  }
  return json;
}

}  // namespace crowdcal
