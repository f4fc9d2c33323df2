#include "server/api/array.hpp"

#include <utility>

#include "proto/array/arrivals.hpp"
#include "proto/array/geometry.hpp"
#include "server/api/chosen_run.hpp"
#include "server/api/download.hpp"
#include "server/api/handlers.hpp"
#include "server/store/arrivals.hpp"
#include "server/store/geometry.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kArrivalsAtOnce = 4096;

RecordContext context_of(const std::optional<StoredGeometry>& stored) {
  return stored ? RecordContext{stored->run, stored->computed_at_ms} : RecordContext{};
}

std::string record_of(const std::optional<StoredGeometry>& stored, const std::string& name) {
  if (stored && stored->microphones.contains(name)) return stored->microphones.at(name);
  return encode_microphone({.name = name, .reason = "no run has seen an arrival from it yet"}, 0);
}

}  // namespace

std::optional<ApiError> refuse_unless_array(const Call& call) {
  if (call.campaign->state.lock()->setup->settings.array) return std::nullopt;
  return ApiError{409, R"(This campaign is not a microphone array. Give its settings "array": {} to make it one.)"};
}

Answer get_arrivals(Call& call) {
  const Result<CampaignSnapshot, ApiError> snapshot = readable_sensors(call);
  if (!snapshot) return snapshot.error();
  if (std::optional<ApiError> problem = call.refuse_parameters_but({"sensor"})) return *problem;
  auto stream = [&store = call.store, microphones = snapshot->sensors, next = std::size_t{0}, after = std::string(),
                 header = kArrivalsHeader](std::string& out) mutable {
    out += std::exchange(header, "");
    while (out.size() < kPartBytes && next < microphones.size()) {
      const std::vector<Arrival> page = arrivals_after(store, microphones[next], after, kArrivalsAtOnce);
      for (const Arrival& arrival : page) append_arrival(out, arrival);
      after = page.empty() ? "" : page.back().event;
      if (page.empty()) ++next;
    }
    return next < microphones.size();
  };
  return download_response(call.campaign->name, ExportFormat::kCsv, std::move(stream));
}

Answer get_geometry(Call& call) {
  if (std::optional<ApiError> problem = call.refuse_parameters_but({"run"})) return *problem;
  if (std::optional<ApiError> problem = refuse_unless_array(call)) return *problem;
  const std::optional<std::string> run = call.parameter("run");
  const std::optional<StoredGeometry> stored =
      load_geometry(call.store, *call.campaign, {.run = run ? std::optional(number_in(*run)) : std::nullopt});
  if (run && !stored) {
    const std::optional<RunDetails> details = find_run(call.store, *call.campaign, number_in(*run));
    return details ? has_no_results(details->run) : no_such_run(*run);
  }
  const CampaignSnapshot snapshot = snapshot_of(*call.campaign);
  std::vector<std::string> records;
  for (const CampaignSnapshot::Entry& entry : snapshot.sensors) {
    // What is served of a past run must not change, so sensors that came after it are left out.
    if (!run || stored->microphones.contains(entry.sensor->name))
      records.push_back(record_of(stored, entry.sensor->name));
  }
  const int dimensions = snapshot.setup->settings.array.value_or(ArraySettings()).dimensions;
  const std::string summary = stored ? stored->summary : encode_geometry_summary({.dimensions = dimensions});
  return json_response(with_run(join_geometry(summary, records), context_of(stored)));
}

Answer get_position(Call& call) {
  if (std::optional<ApiError> problem = refuse_unless_array(call)) return *problem;
  const std::string name = call.argument("sensor");
  const CampaignSnapshot snapshot = snapshot_of(*call.campaign, name);
  if (snapshot.sensors.empty()) return no_such_sensor(name);
  const std::optional<StoredGeometry> stored =
      load_geometry(call.store, *call.campaign, {.only_sensor_id = snapshot.sensors.front().id});
  return json_response(with_run(record_of(stored, name), context_of(stored)));
}

}  // namespace crowdcal
