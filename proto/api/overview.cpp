#include "proto/api/overview.hpp"

#include "proto/json.hpp"
#include "proto/roster.hpp"

namespace crowdcal {
namespace {

Json with_activity(Json json, const Activity& activity) {
  json["last_contact"] = time_json(activity.last_contact_ms);
  json["newest_reading"] = time_json(activity.newest_reading_ms);
  json["accepted"] = activity.accepted;
  json["rejected"] = activity.rejected;
  json["share_without_fix"] =
      activity.accepted == 0 ? Json() : Json(static_cast<double>(activity.without_fix) / activity.accepted);
  const LastRejection& last = activity.last_rejection;
  json["last_rejection"] = nullptr;
  if (last.time_ms != kBeforeAll) {
    json["last_rejection"] = {{"at", time_json(last.time_ms)}, {"field", last.field}, {"message", last.message}};
  }
  return json;
}

Json overview_json(const SensorOverview& overview) {
  Json json = with_activity(sensor_json(*overview.sensor), overview.activity);
  json["origin"] = name_of(overview.origin);
  json["statuses"] = Json::array();
  for (const QuantityStatus& status : overview.statuses) {
    json["statuses"].push_back({{"quantity", status.quantity}, {"status", name_of(status.status)}});
    if (!status.reason.empty()) json["statuses"].back()["reason"] = status.reason;
  }
  return json;
}

}  // namespace

std::string encode_sensor_overview(const SensorOverview& sensor) { return dump(overview_json(sensor)); }

std::string encode_sensor_overviews(std::span<const SensorOverview> sensors,
                                    const std::map<std::string, Activity>& unknown) {
  Json json = {{"sensors", Json::array()}, {"unknown", Json::array()}};
  for (const SensorOverview& sensor : sensors) json["sensors"].push_back(overview_json(sensor));
  for (const auto& [name, activity] : unknown) json["unknown"].push_back(with_activity({{"sensor", name}}, activity));
  return dump(json);
}

std::string encode_campaign_overviews(std::span<const CampaignOverview> campaigns) {
  Json list = Json::array();
  for (const CampaignOverview& campaign : campaigns) {
    Json json = {{"campaign", campaign.name}, {"quantities", campaign.quantities}, {"sensors", campaign.sensors}};
    list.push_back(with_activity(std::move(json), campaign.activity));
  }
  return dump({{"campaigns", std::move(list)}});
}

}  // namespace crowdcal
