#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "core/support/run_options.hpp"
#include "server/store/runs.hpp"

namespace crowdcal {

// The work of one run. It should give up soon after a request to stop; what it returns then is ignored.
using Job = std::function<RunEnding(Campaign&, const RunOptions&)>;

// Carries out runs, at most one at a time for each campaign: those that were asked for, and one every `every_s` while
// a campaign changes. The destructor stops them, and they are run again after the next start.
class Scheduler {
 public:
  Scheduler(Store& store, Job job, unsigned runs_at_once, unsigned threads_for_a_run);
  ~Scheduler();

  // Requests that come while a run waits all get that run.
  Run request(Campaign& campaign);
  // Stops the campaign's run. Unless the campaign has been deleted, the run starts afresh.
  void abandon(const Campaign& campaign);

 private:
  using Clock = std::chrono::steady_clock;

  void work();
  std::shared_ptr<Campaign> most_overdue();
  void carry_out(Campaign& campaign, const std::stop_token& stop);

  Store& store_;
  Job job_;
  unsigned threads_for_a_run_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::map<std::int64_t, std::stop_source> running_;
  std::map<std::int64_t, Clock::time_point> resting_until_;  // Campaigns whose last run could not be recorded.
  std::vector<std::jthread> threads_;
};

}  // namespace crowdcal
