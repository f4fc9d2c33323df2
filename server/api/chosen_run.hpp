#pragma once

#include "server/api/call.hpp"
#include "server/store/results.hpp"

namespace crowdcal {

// The results of the run named by ?run=, or else the last good ones of the campaign's present quantities.
Result<RunResults, Problem> chosen_results(const Call& call, const CampaignSnapshot& snapshot);

Problem no_such_run(std::string_view number);
// Why a run that exists has no results to give or to pin.
Problem has_no_results(const Run& run);

}  // namespace crowdcal
