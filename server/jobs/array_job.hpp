#pragma once

#include "core/support/run_options.hpp"
#include "server/store/runs.hpp"

namespace crowdcal {

// Locates the microphones of an array campaign from its stored arrivals.
RunEnding locate_campaign(Store& store, const CampaignSnapshot& snapshot, const RunOptions& options);

}  // namespace crowdcal
