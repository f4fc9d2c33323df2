#pragma once

#include "server/api/call.hpp"
#include "server/store/results.hpp"

namespace crowdcal {

// The results of the run named by ?run=, or else the last good ones of the campaign's present quantities.
Result<RunResults, ApiError> chosen_results(const Call& call, const CampaignSnapshot& snapshot);

ApiError no_such_run(std::string_view number);
// Why a run that exists has no results to give or to pin.
ApiError has_no_results(const Run& run);

}  // namespace crowdcal
