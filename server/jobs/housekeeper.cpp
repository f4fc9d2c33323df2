#include "server/jobs/housekeeper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "proto/text/time.hpp"
#include "server/heap.hpp"
#include "server/log.hpp"
#include "server/store/merge.hpp"
#include "server/store/retention.hpp"
#include "server/store/sensors.hpp"

namespace crowdcal {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMergeSliceBytes = 16 << 20;  // Uploads wait while a merge commits.
constexpr std::chrono::milliseconds kTick = 250ms;
constexpr std::chrono::milliseconds kRestAfterFailure = 5s;
constexpr auto kSaveActivityEvery = 5s;

void sleep_for(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

template <class Chore>
bool attempt(std::string_view what, Chore chore) try {
  chore();
  return true;
} catch (const std::exception& error) {
  log_error(fmt::format("could not {}: {}", what, error.what()));
  return false;
}

}  // namespace

Housekeeper::Housekeeper(Store& store, Checkpoints& checkpoints, const MergePolicy& policy)
    : store_(store),
      checkpoints_(checkpoints),
      policy_(policy),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Housekeeper::work(const std::stop_token& stop) {
  auto saved_at = std::chrono::steady_clock::now();
  for (bool is_well = true, is_last = false; !is_last;) {
    sleep_for(is_well ? std::min(kTick, policy_.after) : kRestAfterFailure, stop);
    is_last = stop.stop_requested();
    const bool saves = is_last || std::chrono::steady_clock::now() >= saved_at + kSaveActivityEvery;
    if (saves) saved_at = std::chrono::steady_clock::now();
    is_well = true;
    for (const std::shared_ptr<Campaign>& campaign : store_.campaigns()) {
      is_well &= attempt("merge uploads", [&] { merge_if_due(*campaign, stop); });
      if (saves) is_well &= attempt("save the sensors' activity", [&] { save_activity(store_, *campaign); });
      is_well &= attempt("delete expired readings", [&] { expire_oldest_day(store_, *campaign, wall_clock_ms()); });
    }
    if (store_.writer().is_disk_failing()) is_well &= attempt("write to the disk", [&] { store_.probe_disk(); });
    if (saves && store_.is_purge_due()) store_.purge();
    if (saves) is_well &= attempt("release free pages", [&] { store_.release_free_pages(); });
    if (saves) tidy_memory();
  }
}

void Housekeeper::merge_if_due(Campaign& campaign, const std::stop_token& stop) {
  std::size_t due_bytes = 0;
  {
    const auto state = campaign.state.lock();
    const bool is_old = std::abs(wall_clock_ms() - state->backlog_since_ms) >= policy_.after.count();
    if (is_old || state->backlog_bytes >= policy_.after_bytes) due_bytes = state->backlog_bytes;
  }
  // Only what is there now, so that one busy campaign cannot keep the others waiting.
  for (std::size_t merged = 0; merged < due_bytes && !stop.stop_requested(); merged += kMergeSliceBytes) {
    merge_uploads(store_, campaign, kMergeSliceBytes);
  }
}

void Housekeeper::tidy_memory() {
  const std::vector<std::shared_ptr<Campaign>> campaigns = store_.campaigns();
  checkpoints_.drop_if([&](std::int64_t id) {
    return std::ranges::none_of(campaigns, [&](const auto& campaign) { return campaign->id == id; });
  });
  // A run would only fault the pages in again.
  if (std::ranges::none_of(campaigns, [](const auto& campaign) { return campaign->state.lock()->unfinished_runs > 0; }))
    give_back_freed_memory();
}

}  // namespace crowdcal
