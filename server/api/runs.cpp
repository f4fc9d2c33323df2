#include <fmt/format.h>

#include "server/api/chosen_run.hpp"
#include "server/api/handlers.hpp"
#include "server/jobs/scheduler.hpp"

namespace crowdcal {
namespace {

Answer change_pin(Call& call, bool pinned) {
  const std::int64_t number = number_in(call.argument("run"));
  set_pinned(call.store, *call.campaign, number, pinned);
  const std::optional<RunDetails> details = find_run(call.store, *call.campaign, number);
  if (!details) return no_such_run(call.argument("run"));
  if (pinned && !details->run.kept) return has_no_results(details->run);
  return json_response(encode_run(details->run, details->reports));
}

}  // namespace

Answer post_run(Call& call) {
  const Run run = call.scheduler.request(*call.campaign);
  http::Response response = json_response(encode_run(run), 202);
  response.headers.emplace_back("Location", fmt::format("/v1/campaigns/{}/runs/{}", call.campaign->name, run.number));
  return response;
}

Answer get_runs(Call& call) { return json_response(encode_runs(list_runs(call.store, *call.campaign))); }

Answer get_run(Call& call) {
  const std::optional<RunDetails> details = find_run(call.store, *call.campaign, number_in(call.argument("run")));
  if (!details) return no_such_run(call.argument("run"));
  return json_response(encode_run(details->run, details->reports));
}

Answer put_pin(Call& call) { return change_pin(call, true); }

Answer delete_pin(Call& call) { return change_pin(call, false); }

}  // namespace crowdcal
