#include "proto/api/runs.hpp"

#include "proto/json.hpp"

namespace crowdcal {
namespace {

Json run_json(const Run& run) {
  return {{"run", run.number},
          {"state", name_of(run.state)},
          {"trigger", run.scheduled ? "schedule" : "request"},
          {"requested_at", time_json(run.requested_ms)},
          {"started_at", time_json(run.started_ms.value_or(kAfterAll))},
          {"finished_at", time_json(run.finished_ms.value_or(kAfterAll))},
          {"error", run.error.empty() ? Json() : Json(run.error)},
          {"pinned", run.pinned},
          {"kept", run.kept}};
}

}  // namespace

std::string encode_run(const Run& run, std::span<const std::string> reports) {
  Json json = run_json(run);
  json["outcomes"] = Json::array();
  for (const std::string& report : reports) json["outcomes"].push_back(Json::parse(report));
  return dump(json);
}

std::string encode_runs(std::span<const Run> runs) {
  Json list = Json::array();
  for (const Run& run : runs) list.push_back(run_json(run));
  return dump({{"runs", std::move(list)}});
}

}  // namespace crowdcal
