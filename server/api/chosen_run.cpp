#include "server/api/chosen_run.hpp"

#include <fmt/format.h>

namespace crowdcal {

Result<RunResults, ApiError> chosen_results(const Call& call, const CampaignSnapshot& snapshot) {
  const std::optional<std::string> number = call.parameter("run");
  if (!number) return RunResults{snapshot.setup->settings.quantities, snapshot.results};
  std::optional<RunResults> results = load_results(call.store, *call.campaign, number_in(*number));
  if (results) return *std::move(results);
  const std::optional<RunDetails> details = find_run(call.store, *call.campaign, number_in(*number));
  return std::unexpected(details ? has_no_results(details->run) : no_such_run(*number));
}

ApiError no_such_run(std::string_view number) {
  return {404, fmt::format("The campaign has no run {}.", in_quotes(number))};
}

ApiError has_no_results(const Run& run) {
  if (run.kept) return {409, fmt::format("Run {} has no results: its state is {}.", run.number, name_of(run.state))};
  return {409, fmt::format("The results of run {} are no longer kept. Pinning a run keeps them from all but erasure.",
                           run.number)};
}

}  // namespace crowdcal
