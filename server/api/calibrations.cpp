#include "proto/records.hpp"
#include "server/api/approval.hpp"
#include "server/api/chosen_run.hpp"
#include "server/api/handlers.hpp"

namespace crowdcal {
namespace {

void add_records(std::vector<std::string>& records, const Sensor& sensor, std::span<const QuantitySettings> quantities,
                 const ResultsByQuantity& results, bool for_admin) {
  for (const QuantitySettings& quantity : quantities) {
    const AppliedCalibration calibration(results, sensor, quantity);
    RecordContext context{.for_admin = for_admin};
    if (const QuantityResult* result = calibration.result()) {
      context.run = result->run;
      context.computed_at_ms = result->computed_at_ms;
    }
    records.push_back(encode_record(calibration.get(), quantity, context));
  }
}

CachedAnswer answer_of(std::span<const std::string> records) {
  std::string body = join_records(records);
  std::string etag = '"' + to_hex({digest_of(body).data(), 12}) + '"';
  return {std::move(body), std::move(etag)};
}

const CachedAnswer& cached_answer(Member& member, const CampaignState& state, bool for_admin) {
  CachedAnswer& answer = member.calibration_answers[for_admin ? 1 : 0];
  if (answer.body.empty()) {
    std::vector<std::string> records;
    add_records(records, *member.sensor, state.setup->settings.quantities, state.results, for_admin);
    answer = answer_of(records);
  }
  return answer;
}

CachedAnswer withheld_answer(const Sensor& sensor, std::span<const QuantitySettings> quantities) {
  std::vector<std::string> records;
  for (const QuantitySettings& quantity : quantities) {
    Calibration prior = prior_calibration(sensor.name, false, quantity);
    prior.reason = kAwaitsApproval;
    records.push_back(encode_record(prior, quantity, {.for_admin = false}));
  }
  return answer_of(records);
}

http::Response unless_held(const Call& call, const CachedAnswer& answer) {
  http::Pairs headers = {{"ETag", answer.etag}, {"Cache-Control", "private, no-cache"}};
  const std::string_view held = call.request.header("if-none-match");
  if (held == "*" || held.contains(answer.etag)) {
    return {.status = 304, .headers = std::move(headers)};
  }
  return {.content_type = "application/json", .body = answer.body, .headers = std::move(headers)};
}

}  // namespace

Answer get_calibrations(Call& call) {
  if (std::optional<ApiError> problem = call.refuse_parameters_but({"run"})) return *problem;
  const CampaignSnapshot snapshot = snapshot_of(*call.campaign);
  const Result<RunResults, ApiError> chosen = chosen_results(call, snapshot);
  if (!chosen) return chosen.error();
  // What is served of a past run must not change, so sensors that came after it, or were erased from it, are left out.
  const bool is_past = call.parameter("run") && !chosen->results.empty();
  std::vector<std::string> records;
  for (const CampaignSnapshot::Entry& entry : snapshot.sensors) {
    if (is_past && !chosen->results.begin()->second->by_sensor.contains(entry.sensor->name)) continue;
    add_records(records, *entry.sensor, chosen->quantities, chosen->results, true);
  }
  return json_response(join_records(records));
}

Answer get_calibration(Call& call) {
  const std::string name = call.argument("sensor");
  const auto state = call.campaign->state.lock();
  Member* member = state->find(name);
  if (member == nullptr) return no_such_sensor(name);
  if (awaits_approval(call, *member)) {
    return unless_held(call, withheld_answer(*member->sensor, state->setup->settings.quantities));
  }
  return unless_held(call, cached_answer(*member, *state, call.is_admin()));
}

Answer get_calibration_history(Call& call) {
  const CampaignSnapshot snapshot = snapshot_of(*call.campaign, call.argument("sensor"));
  if (snapshot.sensors.empty()) return no_such_sensor(call.argument("sensor"));
  if (awaits_approval(call)) return json_response(join_records({}));
  const CampaignSnapshot::Entry& entry = snapshot.sensors.front();
  std::vector<std::string> records;
  for (const RunResults& run : load_history(call.store, entry.id)) {
    add_records(records, *entry.sensor, run.quantities, run.results, call.is_admin());
  }
  return json_response(join_records(records));
}

}  // namespace crowdcal
