#include "server/jobs/publisher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <mutex>
#include <utility>

#include "proto/text/time.hpp"
#include "server/jobs/priority.hpp"
#include "server/log.hpp"
#include "server/store/publication.hpp"
#include "server/store/stored_readings.hpp"

namespace crowdcal {
namespace {

constexpr auto kPublishingTick = std::chrono::milliseconds(200);

std::vector<Contributor> contributors_of(Campaign& campaign, const CampaignSnapshot& snapshot,
                                         const PublicState& state) {
  std::vector<Contributor> contributors;
  for (const auto& [id, sensor] : snapshot.sensors) {
    Contributor& one = contributors.emplace_back(sensor.get());
    one.shown_alone = state.shown_alone.contains(id);
    std::memcpy(&one.secret, digest_of(fmt::format("{} {}", state.secret, id)).data(), sizeof one.secret);
    const auto members = campaign.state.lock();
    const Member* member = members->find(sensor->name);
    one.approved = member != nullptr && member->origin == Origin::kEnrolled;
  }
  return contributors;
}

// A day of which nothing can be shown is not frozen: it has told nobody anything, and may yet get its readings.
void publish(Store& store, Campaign& campaign, std::int64_t edits, const PublicRules& rules, std::int64_t due_before,
             const std::stop_token& stop) {
  const CampaignSnapshot snapshot = snapshot_of(campaign);
  const PublicState state = load_public_state(store, campaign.id);
  std::vector<Contributor> contributors = contributors_of(campaign, snapshot, state);
  const StoredReadings readings(store, snapshot);
  for (const std::int64_t day : readings.days()) {
    if (day >= due_before || stop.stop_requested()) return;
    std::optional<std::vector<SensorSeries>> series;
    for (const QuantitySettings& quantity : snapshot.setup->settings.quantities) {
      if (state.frozen.contains({quantity.name, day}) || !snapshot.results.contains(quantity.name)) continue;
      if (!series) series = readings.read_day(day);
      std::deque<AppliedCalibration> applied;
      for (Contributor& one : contributors) {
        one.calibration = &applied.emplace_back(snapshot.results, *one.sensor, quantity).get();
      }
      const std::vector<SourcedCell> cells = public_cells(*series, contributors, quantity, rules);
      if (!cells.empty() && !freeze_day(store, snapshot, edits, quantity.name, day, cells)) return;
    }
  }
}

}  // namespace

Publisher::Publisher(Store& store) : store_(store), thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Publisher::work(const std::stop_token& stop) {
  yield_to_requests();
  std::map<std::int64_t, Seen> seen;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  do {
    for (const std::shared_ptr<Campaign>& campaign : store_.campaigns()) {
      try {
        publish_if_due(*campaign, seen[campaign->id], stop);
      } catch (const std::exception& error) {
        log_error(fmt::format("could not publish: {}", error.what()), {{"campaign", campaign->name}});
      }
    }
  } while (!never.wait_for(lock, stop, kPublishingTick, [&] { return stop.stop_requested(); }));
}

void Publisher::publish_if_due(Campaign& campaign, Seen& seen, const std::stop_token& stop) {
  std::int64_t run = 0;
  std::int64_t edits = 0;
  bool is_calibrated = false;
  {
    const auto state = campaign.state.lock();
    for (const auto& [quantity, result] : state->results) run = std::max(run, result->run);
    edits = state->edits;
    is_calibrated = state->calibrated_revision == state->revision();
  }
  const std::int64_t now_ms = wall_clock_ms();
  const bool has_new_run = std::exchange(seen.run, run).value_or(run) != run;
  const bool is_new_minute = std::exchange(seen.minute, now_ms / 60'000) != now_ms / 60'000;
  if (!has_new_run && !(is_new_minute && is_calibrated)) return;

  const std::optional<PublicRules> rules = load_public_rules(store_, campaign.id);
  if (!rules) return;
  const std::int64_t due_before = day_of(now_ms - rules->delay_ms);
  if (std::exchange(seen.due_before, due_before) == due_before && !has_new_run) return;
  publish(store_, campaign, edits, *rules, due_before, stop);
}

}  // namespace crowdcal
