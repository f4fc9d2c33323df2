#pragma once

#include <optional>
#include <vector>

#include "core/data/outcome.hpp"
#include "server/store/runs.hpp"

namespace crowdcal {

// The ending of a run that calibrated the snapshot. A quantity that failed keeps its last good result, and the run as
// a whole has failed only if every quantity did.
RunEnding calibration_ending(const CampaignSnapshot& snapshot, std::vector<Outcome> outcomes);

// What one run left: the quantities that it calibrated, with the settings of the time. A damaged calibration is logged
// and left out.
struct RunResults {
  std::vector<QuantitySettings> quantities;
  ResultsByQuantity results;
};

// Absent if there is no such run, or it has no results, or they are no longer kept.
std::optional<RunResults> load_results(Store& store, const Campaign& campaign, std::int64_t run);
// One sensor's part of every kept run that calibrated it, oldest first.
std::vector<RunResults> load_history(Store& store, std::int64_t sensor_id);

ResultsByQuantity load_last_good_results(Store& store, Database& db, std::int64_t campaign_id);

}  // namespace crowdcal
