#include "server/store/sensors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "server/api/approval.hpp"
#include "server/api/handlers.hpp"

namespace crowdcal {
namespace {

// A misspelt quantity would silently leave a reference acting as an ordinary sensor.
std::optional<ApiError> check_quantities(const Roster& roster, const Settings& settings) {
  for (const RosterEntry& entry : roster.entries) {
    for (const std::string& name : entry.role_quantities.value_or(std::vector<std::string>{})) {
      if (std::ranges::count(settings.quantities, name, &QuantitySettings::name) > 0) continue;
      return ApiError{400, fmt::format("The role of {} names {}, which is not one of the campaign's quantities.",
                                       in_quotes(entry.sensor), in_quotes(name))};
    }
  }
  return std::nullopt;
}

Answer take_roster(Call& call, bool issue_tokens) {
  const Result<Roster> roster = decode_roster(call.body);
  if (!roster) return ApiError{400, roster.error().message};
  const std::shared_ptr<const Setup> setup = call.campaign->state.lock()->setup;
  if (std::optional<ApiError> problem = check_quantities(*roster, setup->settings)) return *problem;
  const std::vector<SensorSecret> sensors = enrol(call.store, *call.campaign, roster->entries, issue_tokens);
  return json_response(encode_enrolment(sensors, roster->notes), issue_tokens ? 201 : 200);
}

std::vector<SensorOverview> overviews_of(Campaign& campaign, const std::optional<std::string>& only_sensor) {
  const CampaignSnapshot snapshot = snapshot_of(campaign, only_sensor);
  std::vector<SensorOverview> overviews;
  for (const CampaignSnapshot::Entry& entry : snapshot.sensors) {
    SensorOverview& overview = overviews.emplace_back(SensorOverview{.sensor = entry.sensor});
    for (const QuantitySettings& quantity : snapshot.setup->settings.quantities) {
      const AppliedCalibration calibration(snapshot.results, *entry.sensor, quantity);
      overview.statuses.push_back({quantity.name, calibration.get().status, calibration.get().reason});
    }
    const auto state = campaign.state.lock();
    if (const Member* member = state->find(entry.sensor->name)) {
      overview.origin = member->origin;
      overview.activity = member->activity;
    }
  }
  return overviews;
}

}  // namespace

Answer post_sensors(Call& call) { return take_roster(call, true); }

Answer patch_sensors(Call& call) { return take_roster(call, false); }

Answer get_sensors(Call& call) {
  const std::map<std::string, Activity> unknown = call.campaign->state.lock()->unknown_senders;
  return json_response(encode_sensor_overviews(overviews_of(*call.campaign, {}), unknown));
}

Answer get_sensor(Call& call) {
  std::vector<SensorOverview> found = overviews_of(*call.campaign, call.argument("sensor"));
  if (found.empty()) return no_such_sensor(call.argument("sensor"));
  if (awaits_approval(call)) {
    for (auto& one : found.front().statuses) one = {one.quantity, Status::kUncalibrated, std::string(kAwaitsApproval)};
  }
  return json_response(encode_sensor_overview(found.front()));
}

Answer post_join(Call& call) {
  const Result<std::string> model = decode_join_request(call.body);
  if (!model) return ApiError{400, model.error().message};
  const std::optional<SensorSecret> joined = join(call.store, *call.campaign, *call.token, *model);
  if (!joined) return ApiError{403, "This join code has been used up. Ask the organiser for another."};
  return json_response(encode_sensor_secret(*joined), 201);
}

}  // namespace crowdcal
