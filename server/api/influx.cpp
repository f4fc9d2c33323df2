#include <fmt/format.h>

#include <algorithm>

#include "proto/text/text.hpp"
#include "server/api/handlers.hpp"

namespace crowdcal {
namespace {

std::vector<std::string> campaigns_in_reach(const Call& call) {
  std::vector<std::string> names;
  for (const std::shared_ptr<Campaign>& campaign : call.store.campaigns()) {
    if (call.is_admin() || campaign->id == call.token->campaign_id) names.push_back(campaign->name);
  }
  return names;
}

// It comes in the URL or in a form.
std::string statement_in(const Call& call) {
  if (std::optional<std::string> statement = call.parameter("q")) return *statement;
  http::Request form;
  return http::parse_target("/?" + std::string(call.body), form) ? std::string(form.parameter("q").value_or("")) : "";
}

}  // namespace

Answer get_ping(Call& /*call*/) {
  return http::Response{.status = 204, .headers = {{"X-Influxdb-Version", "1.8-crowdcal"}}};
}

// Only the two statements with which loggers make sure of their database before they write.
Answer run_influx_query(Call& call) {
  const std::vector<std::string> words = split_list(statement_in(call), " \t\r\n\";");
  const auto starts_with = [&](std::string_view first, std::string_view second) {
    return words.size() >= 2 && same_but_for_case(words[0], first) && same_but_for_case(words[1], second);
  };
  const std::vector<std::string> campaigns = campaigns_in_reach(call);
  if (starts_with("show", "databases")) return json_response(encode_influx_databases(campaigns));
  if (!starts_with("create", "database") || words.size() < 3) {
    return ApiError{400,
                    "Only CREATE DATABASE and SHOW DATABASES are understood. To read, export the campaign's readings."};
  }
  if (std::ranges::count(campaigns, words[2]) > 0) return json_response(encode_influx_result());
  return json_response(encode_influx_result(fmt::format(
      "This token has no campaign {}. A campaign needs settings, so the admin makes it with PUT /v1/campaigns/NAME.",
      in_quotes(words[2]))));
}

}  // namespace crowdcal
