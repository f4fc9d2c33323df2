#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "proto/api/runs.hpp"
#include "server/store/store.hpp"

namespace crowdcal {

// How a run ended, whatever kind of work it did.
struct RunEnding {
  RunState state = RunState::kFailed;
  std::string error;
  // The revision that it worked on. Without one the campaign still counts as changed, and the schedule tries again.
  std::optional<std::int64_t> revision;
  std::function<void(Database&, std::int64_t run_id)> save;
  std::function<void(CampaignState&, std::int64_t run, std::int64_t finished_ms)> publish;
};

// The run that waits, which is made if there is none. Since it has not started, it will see all that is stored now.
Run queue_run(Store& store, Campaign& campaign);
// Marks the oldest unfinished run as running, or else a new scheduled one, and returns its number.
std::int64_t start_run(Store& store, Campaign& campaign);
// Saves the results and drops those of older runs that are no longer kept, all in one transaction. If the count of
// erasures is no longer `erasures`, it returns false instead, and leaves the run to be carried out again.
bool finish_run(Store& store, Campaign& campaign, std::int64_t number, const RunEnding& ending, std::int64_t erasures);

struct RunDetails {
  Run run;
  std::vector<std::string> reports;
};

std::optional<RunDetails> find_run(Store& store, const Campaign& campaign, std::int64_t number);
// Newest first.
std::vector<Run> list_runs(Store& store, const Campaign& campaign);
// Does nothing to a run whose results are gone.
void set_pinned(Store& store, const Campaign& campaign, std::int64_t number, bool pinned);

void requeue_interrupted_runs(Database& db);
void load_run_state(Database& db, std::int64_t campaign_id, CampaignState& state);

}  // namespace crowdcal
