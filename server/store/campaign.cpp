#include "server/store/campaign.hpp"

#include <algorithm>

#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

void spell_as_settings_do(const std::set<std::string>& stored, CampaignSnapshot& snapshot) {
  std::set<std::string> names;
  for (const std::string& name : stored) {
    const Vocabulary::Meaning* meaning = snapshot.setup->vocabulary.find(name);
    const bool is_known =
        meaning != nullptr && meaning->kind == FieldKind::kValue && meaning->rank == Vocabulary::kOwnName;
    names.insert(is_known ? meaning->name : name);
    if (is_known && meaning->name != name) snapshot.respellings.emplace(name, meaning->name);
  }
  snapshot.value_names.assign_range(names);
}

}  // namespace

DailyUse& Member::use_today() {
  const std::int64_t today = day_of(wall_clock_ms());
  if (use.day != today) use = {.day = today};
  is_activity_saved = false;
  return use;
}

void CampaignState::add_value_name(Member& member, const std::string& name, bool is_operators) {
  member.value_names.insert(name);
  value_names.insert(name);
  if (!is_operators) return;
  member.operators_value_names.insert(name);
  operators_value_names.insert(name);
}

Member* CampaignState::find(const std::string& sensor) {
  const auto found = members.find(sensor);
  return found == members.end() ? nullptr : &found->second;
}

void CampaignState::forget_cached_answers() {
  for (auto& [name, member] : members) member.calibration_answers = {};
}

std::vector<Sensor> CampaignSnapshot::copy_sensors() const {
  std::vector<Sensor> copies;
  copies.reserve(sensors.size());
  for (const Entry& entry : sensors) copies.push_back(*entry.sensor);
  return copies;
}

CampaignSnapshot snapshot_of(Campaign& campaign, const std::optional<std::string>& only_sensor) {
  CampaignSnapshot snapshot{.campaign_id = campaign.id};
  std::set<std::string> value_names;
  {
    const auto state = campaign.state.lock();
    snapshot.revision = state->revision();
    snapshot.setup = state->setup;
    snapshot.results = state->results;
    if (!only_sensor) {
      value_names = state->value_names;
      for (const auto& [name, member] : state->members) snapshot.sensors.push_back({member.id, member.sensor});
    } else if (const Member* member = state->find(*only_sensor)) {
      value_names = member->value_names;
      snapshot.sensors.push_back({member->id, member->sensor});
    }
  }
  spell_as_settings_do(value_names, snapshot);
  std::ranges::sort(snapshot.sensors, {}, [](const auto& entry) -> const std::string& { return entry.sensor->name; });
  return snapshot;
}

AppliedCalibration::AppliedCalibration(const ResultsByQuantity& results, const Sensor& sensor,
                                       const QuantitySettings& quantity) {
  if (const auto result = results.find(quantity.name); result != results.end()) {
    if (const auto found = result->second->by_sensor.find(sensor.name); found != result->second->by_sensor.end()) {
      result_ = result->second.get();
      found_ = &found->second;
      return;
    }
  }
  prior_ = prior_calibration(sensor.name, sensor.is_reference_for(quantity.name), quantity);
}

}  // namespace crowdcal
