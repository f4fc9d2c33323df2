#include "server/store/arrivals.hpp"

#include <algorithm>
#include <map>

#include "proto/text/time.hpp"
#include "server/store/sensors.hpp"

namespace crowdcal {
namespace {

// One microphone's part in an upload.
struct MicrophoneShare {
  std::int64_t sensor_id = 0;
  std::int64_t rows = 0;
  std::int64_t newest_ns = kBeforeAll;
};

struct PendingArrivals {
  std::shared_ptr<Campaign> campaign;
  std::vector<Arrival> arrivals;
  std::map<std::string, MicrophoneShare> shares;
  std::size_t bytes = 0;

  void count() {
    for (const Arrival& arrival : arrivals) {
      MicrophoneShare& share = shares[arrival.microphone];
      ++share.rows;
      share.newest_ns = std::max(share.newest_ns, arrival.time_ns);
      bytes += sizeof(arrival) + arrival.event.size() + arrival.microphone.size();
    }
  }

  bool would_overfill() const {
    const auto state = campaign->state.lock();
    const auto added =
        std::ranges::count_if(shares, [&](const auto& share) { return state->find(share.first) == nullptr; });
    return added > 0 && state->members.size() + added > kMaxMicrophones;
  }

  void apply(Database& db) {
    for (auto& [name, share] : shares) share.sensor_id = ensure_sensor(db, campaign->id, name, Origin::kSeen);
    for (const Arrival& arrival : arrivals) {
      db.execute(
          "INSERT OR REPLACE INTO arrival (sensor_id, event, time_ns) SELECT ?1, ?2, ?3 "
          "WHERE NOT EXISTS (SELECT 1 FROM erased_arrival WHERE sensor_id = ?1 AND event = ?2)",
          shares.at(arrival.microphone).sensor_id, arrival.event, arrival.time_ns);
    }
    count_edit(db, *campaign);
  }

  void mirror() const {
    const std::int64_t now_ms = wall_clock_ms();
    const auto state = campaign->state.lock();
    ++state->edits;
    for (const auto& [name, share] : shares) {
      Member& member = add_member(*state, share.sensor_id, name, Origin::kSeen);
      Activity& activity = member.activity;
      activity.last_contact_ms = now_ms;
      activity.newest_reading_ms = std::max(activity.newest_reading_ms, floor_divide(share.newest_ns, 1'000'000));
      activity.accepted += share.rows;
      member.is_activity_saved = false;
    }
  }
};

// `sql` selects events and times, given the sensor's id and then the values.
template <class... Values>
std::vector<Arrival> select_arrivals(Store& store, const CampaignSnapshot::Entry& microphone, const char* sql,
                                     const Values&... values) {
  std::vector<Arrival> arrivals;
  store.read([&](Database& db) {
    for (Query row = db.query(sql, microphone.id, values...); row.step();) {
      arrivals.push_back({row.text(0), microphone.sensor->name, row.integer(1)});
    }
  });
  return arrivals;
}

}  // namespace

std::optional<ArrivalsRefusal> append_arrivals(Store& store, std::shared_ptr<Campaign> campaign,
                                               std::vector<Arrival> arrivals,
                                               std::function<void(const std::exception_ptr&)> done) {
  if (store.queued_bytes() > store.limits().queued_bytes) return ArrivalsRefusal::kBusy;
  const auto upload = std::make_shared<PendingArrivals>(PendingArrivals{std::move(campaign), std::move(arrivals)});
  upload->count();
  if (upload->would_overfill()) return ArrivalsRefusal::kTooManyMicrophones;

  store.queued_bytes() += upload->bytes;
  store.writer().submit({[pending = upload.get()](Database& db) { pending->apply(db); },
                         [&store, upload, done = std::move(done)](const std::exception_ptr& error) {
                           store.queued_bytes() -= upload->bytes;
                           if (!error) upload->mirror();
                           done(error);
                         }});
  return std::nullopt;
}

bool is_arrival_erased(Store& store, const Campaign& campaign, std::string_view microphone, std::string_view event) {
  bool is_erased = false;
  store.read([&](Database& db) {
    is_erased = db.integer(
                    "SELECT 1 FROM erased_arrival JOIN sensor ON id = sensor_id WHERE campaign_id = ? AND name = ? AND "
                    "event = ?",
                    campaign.id, microphone, event) == 1;
  });
  return is_erased;
}

std::vector<Arrival> latest_arrivals(Store& store, const CampaignSnapshot::Entry& microphone, std::size_t most) {
  return select_arrivals(store, microphone,
                         "SELECT event, time_ns FROM arrival WHERE sensor_id = ? ORDER BY time_ns DESC, event LIMIT ?",
                         most);
}

std::vector<Arrival> arrivals_after(Store& store, const CampaignSnapshot::Entry& microphone, const std::string& event,
                                    std::size_t most) {
  return select_arrivals(store, microphone,
                         "SELECT event, time_ns FROM arrival WHERE sensor_id = ? AND event > ? ORDER BY event LIMIT ?",
                         event, most);
}

}  // namespace crowdcal
