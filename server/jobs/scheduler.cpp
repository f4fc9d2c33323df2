#include "server/jobs/scheduler.hpp"

#include <fmt/format.h>

#include "proto/text/time.hpp"
#include "server/jobs/priority.hpp"
#include "server/log.hpp"

namespace crowdcal {
namespace {

constexpr auto kScheduleTick = std::chrono::milliseconds(200);
constexpr auto kRest = std::chrono::seconds(5);

bool wants_run(const CampaignState& state, std::int64_t now_ms) {
  if (state.unfinished_runs > 0) return true;
  // The absolute value keeps the schedule going after the clock has been set back.
  const auto waited_ms = static_cast<double>(std::abs(now_ms - state.last_run_ms));
  return (state.last_upload > 0 || state.setup->settings.array) && state.revision() != state.calibrated_revision &&
         waited_ms >= 1000 * state.setup->settings.every_s;
}

}  // namespace

Scheduler::Scheduler(Store& store, Job job, unsigned runs_at_once, unsigned threads_for_a_run)
    : store_(store), job_(std::move(job)), threads_for_a_run_(threads_for_a_run) {
  while (threads_.size() < runs_at_once) threads_.emplace_back([this] { work(); });
}

Scheduler::~Scheduler() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  for (auto& [id, stop] : running_) stop.request_stop();
  wake_.notify_all();
}

Run Scheduler::request(Campaign& campaign) {
  Run run = queue_run(store_, campaign);
  const std::lock_guard lock(mutex_);
  wake_.notify_one();
  return run;
}

void Scheduler::abandon(const Campaign& campaign) {
  const std::lock_guard lock(mutex_);
  if (const auto found = running_.find(campaign.id); found != running_.end()) found->second.request_stop();
}

void Scheduler::work() {
  yield_to_requests();
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const std::shared_ptr<Campaign> campaign = most_overdue();
    if (!campaign) {
      wake_.wait_for(lock, kScheduleTick);
      continue;
    }
    const std::stop_token stop = running_[campaign->id].get_token();
    lock.unlock();
    try {
      carry_out(*campaign, stop);
      lock.lock();
    } catch (const std::exception& error) {
      log_error(fmt::format("a run could not be recorded: {}", error.what()), {{"campaign", campaign->name}});
      lock.lock();
      resting_until_[campaign->id] = Clock::now() + kRest;
    }
    running_.erase(campaign->id);
  }
}

std::shared_ptr<Campaign> Scheduler::most_overdue() {
  std::erase_if(resting_until_, [](const auto& entry) { return entry.second <= Clock::now(); });
  const std::int64_t now_ms = wall_clock_ms();
  std::shared_ptr<Campaign> chosen;
  std::int64_t earliest_ms = kAfterAll;
  for (const std::shared_ptr<Campaign>& campaign : store_.campaigns()) {
    if (running_.contains(campaign->id) || resting_until_.contains(campaign->id)) continue;
    const auto state = campaign->state.lock();
    if (wants_run(*state, now_ms) && state->last_run_ms < earliest_ms) {
      chosen = campaign;
      earliest_ms = state->last_run_ms;
    }
  }
  return chosen;
}

void Scheduler::carry_out(Campaign& campaign, const std::stop_token& stop) {
  const Clock::time_point began = Clock::now();
  const std::int64_t number = start_run(store_, campaign);
  const std::int64_t erasures = campaign.state.lock()->erased->erasures();
  RunEnding ending;
  try {
    ending = job_(campaign, {.threads = threads_for_a_run_, .stop = stop});
  } catch (const std::exception& error) {
    ending.error = fmt::format("The run broke off: {}.", error.what());
  }
  if (stop.stop_requested() || !finish_run(store_, campaign, number, ending, erasures)) return;

  const std::string summary = fmt::format("run {} {}", number, name_of(ending.state));
  const std::int64_t took_ms = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - began).count();
  const LogFields fields = {{"campaign", campaign.name}, {"run", number}, {"ms", took_ms}};
  if (ending.error.empty()) return log_info(summary, fields);
  log_warning(summary + ". " + ending.error, fields);
}

}  // namespace crowdcal
