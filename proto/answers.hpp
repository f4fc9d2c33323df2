#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/outcome.hpp"
#include "proto/api/overview.hpp"
#include "proto/api/problem.hpp"
#include "proto/api/runs.hpp"
#include "proto/api/tokens.hpp"

namespace crowdcal {

// The server's answers as a client reads them. Keys that a newer server adds are ignored. An answer of another shape
// throws, since it is not from a crowdcal server.

// The `detail` of a problem document, or else the start of whatever was sent.
std::string problem_detail(std::string_view body);

Receipt read_receipt(std::string_view body);

struct Enrolment {
  std::vector<SensorSecret> sensors;
  std::vector<std::string> notes;
};
Enrolment read_enrolment(std::string_view body);

struct RunAnswer {
  Run run;
  std::vector<Outcome> outcomes;  // Without their calibrations.
};
RunAnswer read_run(std::string_view body);
std::vector<Run> read_runs(std::string_view body);

struct SensorLine {
  std::string sensor;
  bool is_known = true;  // False for a name under which only rejected rows have come.
  Activity activity;
  std::vector<QuantityStatus> statuses;
};
std::vector<SensorLine> read_sensors(std::string_view body);
std::vector<CampaignOverview> read_campaigns(std::string_view body);

}  // namespace crowdcal
