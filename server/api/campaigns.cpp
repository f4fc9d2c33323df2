#include <algorithm>

#include "proto/settings.hpp"
#include "proto/text/text.hpp"
#include "server/api/handlers.hpp"
#include "server/jobs/scheduler.hpp"

namespace crowdcal {
namespace {

// It has to fit a device's settings and InfluxDB's `db` parameter without escaping.
bool is_campaign_name(std::string_view name) {
  const auto is_plain = [](char letter) { return is_letter(letter) || is_digit(letter); };
  return name.size() <= 64 && is_plain(name.front()) && std::ranges::all_of(name, [&](char letter) {
           return is_plain(letter) || letter == '-' || letter == '_' || letter == '.';
         });
}

CampaignOverview overview_of(Campaign& campaign) {
  const auto state = campaign.state.lock();
  CampaignOverview overview{.name = campaign.name, .sensors = state->members.size()};
  for (const QuantitySettings& quantity : state->setup->settings.quantities)
    overview.quantities.push_back(quantity.name);
  Activity& total = overview.activity;
  for (const auto& [name, member] : state->members) {
    const Activity& activity = member.activity;
    total.last_contact_ms = std::max(total.last_contact_ms, activity.last_contact_ms);
    total.newest_reading_ms = std::max(total.newest_reading_ms, activity.newest_reading_ms);
    total.accepted += activity.accepted;
    total.rejected += activity.rejected;
    total.without_fix += activity.without_fix;
    if (activity.last_rejection.time_ms > total.last_rejection.time_ms) total.last_rejection = activity.last_rejection;
  }
  return overview;
}

}  // namespace

// In the shape that InfluxDB's clients look for.
Answer get_health(Call& /*call*/) { return json_response(R"({"name":"crowdcal","status":"pass"})"); }

Answer get_campaigns(Call& call) {
  std::vector<CampaignOverview> overviews;
  for (const std::shared_ptr<Campaign>& campaign : call.store.campaigns()) overviews.push_back(overview_of(*campaign));
  return json_response(encode_campaign_overviews(overviews));
}

Answer put_campaign(Call& call) {
  const std::string name = call.argument("campaign");
  if (!is_campaign_name(name)) {
    return ApiError{
        400,
        "A campaign's name has up to 64 of A-Z, a-z, 0-9, \"-\", \"_\" and \".\", and starts with a letter or digit."};
  }
  const Result<Settings> settings = decode_settings(call.body);
  if (!settings) return ApiError{400, settings.error().message};
  const bool is_new = call.store.put_campaign(name, *settings);
  return json_response(encode_settings(*settings), is_new ? 201 : 200);
}

Answer get_campaign(Call& call) {
  const std::shared_ptr<const Setup> setup = call.campaign->state.lock()->setup;
  return json_response(encode_settings(setup->settings));
}

Answer delete_campaign(Call& call) {
  call.store.delete_campaign(*call.campaign);
  call.scheduler.abandon(*call.campaign);
  return http::Response{.status = 204};
}

}  // namespace crowdcal
