#include "server/store/tokens.hpp"

#include "proto/text/time.hpp"
#include "server/api/handlers.hpp"

namespace crowdcal {
namespace {

Answer change_sensor_token(Call& call, bool replace) {
  const std::string name = call.argument("sensor");
  const CampaignSnapshot snapshot = snapshot_of(*call.campaign, name);
  if (snapshot.sensors.empty()) return no_such_sensor(name);
  std::string secret = revoke_sensor_tokens(call.store, *call.campaign, snapshot.sensors.front(), replace);
  if (!replace) return http::Response{.status = 204};
  return json_response(encode_sensor_secret({name, std::move(secret)}), 201);
}

}  // namespace

Answer post_token(Call& call) {
  Result<Token> rights = decode_token_request(call.body);
  if (!rights) return ApiError{400, rights.error().message};
  if (rights->expires_ms <= wall_clock_ms()) return ApiError{400, "expires_at has already passed."};
  for (const std::string& name : rights->references) {
    if (call.campaign->state.lock()->find(name) == nullptr) return ApiError{400, no_such_sensor(name).detail};
  }
  rights->campaign_id = call.campaign->id;
  const NewToken made = issue_token(call.store, *std::move(rights));
  return json_response(encode_new_token(made.token, made.secret), 201);
}

Answer get_tokens(Call& call) { return json_response(encode_tokens(list_tokens(call.store, *call.campaign))); }

Answer delete_token(Call& call) {
  if (revoke_token(call.store, *call.campaign, number_in(call.argument("id")))) return http::Response{.status = 204};
  return ApiError{404, "The campaign has no token with that id."};
}

Answer post_sensor_token(Call& call) { return change_sensor_token(call, true); }

Answer delete_sensor_token(Call& call) { return change_sensor_token(call, false); }

}  // namespace crowdcal
