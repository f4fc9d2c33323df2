#include "server/api/gate.hpp"

#include <fmt/format.h>

#include "proto/text/text.hpp"
#include "server/store/tokens.hpp"

namespace crowdcal {

Gate::Gate(Store& store, const OperatorTokens& tokens)
    : store_(store),
      admin_digest_(digest_of(tokens.admin)),
      metrics_digest_(tokens.metrics.empty() ? std::nullopt : std::optional(digest_of(tokens.metrics))),
      admin_(std::make_shared<Token>(Token{.kind = TokenKind::kAdmin})) {}

std::optional<ApiError> Gate::check(const Route& route, Call& call) const {
  if (route.callers == kAnybody) return find_campaign(route, call);
  call.token = identify(route, call.request);
  if (!call.token) {
    const bool has_one = !call.request.header("authorization").empty() || call.parameter(route.token_parameter);
    return ApiError{401, has_one ? "The token is unknown, revoked or expired."
                                 : "This route needs a token, as in \"Authorization: Bearer TOKEN\"."};
  }
  if ((route.callers & callers_with(call.token->kind)) == 0) {
    return ApiError{403, fmt::format("This route does not take {} tokens.", name_of(call.token->kind))};
  }
  const std::string_view sensor = call.pattern.argument(call.request.path, "sensor");
  if (call.token->kind == TokenKind::kSensor && !sensor.empty() && sensor != call.token->sensor) {
    return ApiError{403, fmt::format("This token is only for the sensor {}.", in_quotes(call.token->sensor))};
  }
  return find_campaign(route, call);
}

std::optional<ApiError> Gate::find_campaign(const Route& route, Call& call) const {
  std::string_view name = call.pattern.argument(call.request.path, "campaign");
  if (!route.campaign_parameter.empty()) {
    name = call.request.parameter(route.campaign_parameter).value_or("");
    name = name.substr(0, name.find('/'));  // A bucket may be written DATABASE/RETENTION_POLICY.
    if (name.empty()) return ApiError{400, fmt::format("Name the campaign with ?{}=.", route.campaign_parameter)};
  }
  if (name.empty()) return std::nullopt;
  call.campaign = store_.find_campaign(name);
  // Only the admin may learn which other campaigns exist.
  if (call.token && !call.is_admin() && (!call.campaign || call.campaign->id != call.token->campaign_id)) {
    return ApiError{403, fmt::format("This token is not for the campaign {}.", in_quotes(name))};
  }
  if (call.campaign || route.may_name_new_campaign) return std::nullopt;
  return ApiError{404, fmt::format("There is no campaign {}.", in_quotes(name))};
}

// Devices can send a token only in the ways that their firmware offers: after any scheme word or none, as the password
// beside any user name, or in the URL. Some send a default password beside the real token, so each is tried.
std::shared_ptr<const Token> Gate::identify(const Route& route, const http::Request& request) const {
  const std::string_view header = request.header("authorization");
  const std::size_t space = header.find(' ');
  std::string_view credentials = space == std::string_view::npos ? header : trimmed(header.substr(space));
  std::string decoded;
  if (same_but_for_case(header.substr(0, space), "basic")) {
    decoded = from_base64(credentials).value_or("");
    credentials = decoded;
  }
  if (route.takes_metrics_token && digest_of(credentials) == metrics_digest_) return admin_;
  std::shared_ptr<const Token> token = token_for(credentials);
  if (const std::size_t colon = credentials.find(':'); !token && colon != std::string_view::npos) {
    token = token_for(credentials.substr(colon + 1));
  }
  if (token || route.token_parameter.empty()) return token;
  return token_for(request.parameter(route.token_parameter).value_or(""));
}

std::shared_ptr<const Token> Gate::token_for(std::string_view secret) const {
  if (secret.empty()) return nullptr;
  const Digest digest = digest_of(secret);
  return digest == admin_digest_ ? admin_ : find_token(store_, digest);
}

}  // namespace crowdcal
