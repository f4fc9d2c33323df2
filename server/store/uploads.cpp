#include "server/store/uploads.hpp"

#include <algorithm>

#include "proto/text/time.hpp"
#include "server/store/bytes.hpp"
#include "server/store/sensors.hpp"
#include "server/store/upload_codec.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kSmallUploadBytes = 64 << 10;

// One sensor's part in an upload.
struct Share {
  std::string sensor;
  std::optional<std::int64_t> known_id;
  std::int64_t id = 0;
  std::vector<std::string> new_value_names;
  std::int64_t rows = 0;
  std::int64_t without_fix = 0;
  std::int64_t newest_ms = kBeforeAll;
};

std::vector<Share> shares_in(const Batch& batch) {
  std::vector<Share> shares(batch.sensor_names.size());
  for (std::size_t sensor = 0; sensor < shares.size(); ++sensor) shares[sensor].sensor = batch.sensor_names[sensor];
  for (std::size_t row = 0; row < batch.rows.size(); ++row) {
    Share& share = shares[batch.sensor[row]];
    ++share.rows;
    share.without_fix += Position{batch.rows.lat[row], batch.rows.lon[row]}.is_fix() ? 0 : 1;
    share.newest_ms = std::max(share.newest_ms, batch.rows.time_ms[row]);
  }
  for (const Column& column : batch.rows.columns) {
    std::vector<char> has_it(shares.size());
    for (std::size_t row = 0; row < column.values.size(); ++row) {
      if (!std::isnan(column.values[row])) has_it[batch.sensor[row]] = 1;
    }
    for (std::size_t sensor = 0; sensor < shares.size(); ++sensor) {
      if (has_it[sensor] != 0) shares[sensor].new_value_names.push_back(column.name);
    }
  }
  return shares;
}

std::size_t count_beside_settings(const auto& names, const Setup& setup) {
  return std::ranges::count_if(names, [&](const std::string& name) { return setup.vocabulary.find(name) == nullptr; });
}

bool would_pass(std::size_t limit, const std::set<std::string>& held, const auto& added, const Setup& setup) {
  const std::size_t more = count_beside_settings(added, setup);
  return more > 0 && count_beside_settings(held, setup) + more > limit;
}

struct PendingUpload {
  std::shared_ptr<Campaign> campaign;
  std::string bytes;
  std::vector<Share> shares;
  std::int64_t erasures = 0;
  bool is_operators = true;
  std::int64_t id = 0;
  bool is_charged = false;                       // To the sensor that sent it.
  std::optional<std::int64_t> most_value_names;  // Which that sensor may then have, whatever else it sent meanwhile.

  // Sensors' large uploads get only a part of each queue, so that no number of them can shut out the small ones.
  bool has_room(std::size_t queued, std::size_t backlog, const StoreLimits& limits) const {
    if (is_operators || bytes.size() <= kSmallUploadBytes) {
      return queued <= limits.queued_bytes && backlog <= limits.backlog_bytes;
    }
    return queued <= limits.queued_bytes / 4 && queued + backlog <= limits.backlog_bytes / 2;
  }

  std::optional<UploadRefusal> admit(std::size_t queued_before, const StoreLimits& limits) {
    const auto state = campaign->state.lock();
    if (!has_room(queued_before, state->backlog_bytes, limits)) return UploadRefusal::kBusy;
    for (Share& share : shares) {
      if (const Member* member = state->find(share.sensor)) {
        share.known_id = member->id;
        std::erase_if(share.new_value_names, [&](const auto& name) { return member->value_names.contains(name); });
      }
    }
    // A sensor's names count against no limit but its own, so that no number of sensors can shut out another's.
    Member* member = is_operators ? nullptr : state->find(shares.front().sensor);
    return member == nullptr ? check_campaigns_limits(*state, limits) : charge(*state, *member, limits);
  }

  std::optional<UploadRefusal> check_campaigns_limits(const CampaignState& state, const StoreLimits& limits) const {
    std::size_t new_sensors = 0;
    std::set<std::string> new_names;
    for (const Share& share : shares) {
      new_sensors += share.known_id ? 0 : 1;
      for (const std::string& name : share.new_value_names) {
        if (!state.operators_value_names.contains(name)) new_names.insert(name);
      }
    }
    if (new_sensors > 0 && state.members.size() + new_sensors > limits.sensors) return UploadRefusal::kTooManySensors;
    if (would_pass(limits.value_names, state.operators_value_names, new_names, *state.setup)) {
      return UploadRefusal::kTooManyValueNames;
    }
    return std::nullopt;
  }

  std::optional<UploadRefusal> charge(CampaignState& state, Member& member, const StoreLimits& limits) {
    const Share& share = shares.front();
    if (would_pass(limits.own_value_names, member.value_names, share.new_value_names, *state.setup)) {
      return UploadRefusal::kTooManyOwnValueNames;
    }
    if (!share.new_value_names.empty()) {
      const std::size_t held = member.value_names.size() + share.new_value_names.size();
      most_value_names = held + limits.own_value_names;
    }
    if (member.unmerged_rows >= limits.own_unmerged_rows) return UploadRefusal::kBusy;
    if (!spend_allowance(member, share.rows, limits)) return UploadRefusal::kEnoughForToday;
    member.unmerged_rows += share.rows;
    is_charged = true;
    return std::nullopt;
  }

  void refund() const {
    const auto state = campaign->state.lock();
    Member* member = is_charged ? state->find(shares.front().sensor) : nullptr;
    if (member == nullptr) return;
    const std::size_t rows = shares.front().rows;
    DailyUse& use = member->use_today();
    use.rows -= std::min(rows, use.rows);
    member->unmerged_rows -= std::min(rows, member->unmerged_rows);
  }

  void apply(Database& db) {
    if (count_of_erasures(db, campaign->id) != erasures) {
      const Batch batch = decode_upload(bytes);
      if (ErasedSpans(db, campaign->id).covers_any(batch)) throw StoreError("an erasure overtook the upload");
      shares = shares_in(batch);  // The erasure may have taken names that were known before it.
    }
    for (Share& share : shares) {
      share.id = share.known_id ? *share.known_id : ensure_sensor(db, campaign->id, share.sensor, Origin::kSeen);
      for (const std::string& name : share.new_value_names) {
        db.execute("INSERT OR IGNORE INTO value_name VALUES (?, ?, ?)", share.id, name, is_operators);
      }
    }
    if (most_value_names &&
        db.integer("SELECT count(*) FROM value_name WHERE sensor_id = ?", shares.front().id) > most_value_names) {
      throw StoreError("other uploads took the sensor's names of values first");
    }
    db.execute("INSERT INTO upload (campaign_id, data) VALUES (?, ?)", campaign->id, Blob{bytes});
    id = db.last_id();
  }

  void mirror(const StoreLimits& limits) const {
    const std::int64_t now_ms = wall_clock_ms();
    const auto state = campaign->state.lock();
    state->last_upload = id;
    if (state->backlog_bytes == 0) state->backlog_since_ms = now_ms;
    state->backlog_bytes += bytes.size();
    for (const Share& share : shares) {
      Member& member = add_member(*state, share.id, share.sensor, Origin::kSeen);
      for (const std::string& name : share.new_value_names) state->add_value_name(member, name, is_operators);
      // This brings the merge forward, so that a sensor that empties a long queue seldom has to wait for it.
      if (member.unmerged_rows >= limits.own_unmerged_rows / 4) state->backlog_since_ms = 0;
      const SensorFacts* facts = member.sensor->facts_at(share.newest_ms);
      Activity& activity = member.activity;
      activity.last_contact_ms = now_ms;
      activity.newest_reading_ms = std::max(activity.newest_reading_ms, share.newest_ms);
      activity.accepted += share.rows;
      if (facts == nullptr || !facts->position) activity.without_fix += share.without_fix;
      member.is_activity_saved = false;
    }
  }
};

}  // namespace

std::optional<UploadRefusal> append_upload(Store& store, std::shared_ptr<Campaign> campaign, const Batch& batch,
                                           std::function<void(const std::exception_ptr&)> done, std::int64_t erasures,
                                           Sender sender) {
  const auto upload = std::make_shared<PendingUpload>();
  upload->campaign = std::move(campaign);
  upload->erasures = erasures;
  upload->is_operators = sender == Sender::kOperator;
  upload->shares = shares_in(batch);
  upload->bytes = encode_upload(batch);
  // Counted first, or uploads on several threads would each be given the same room.
  if (const auto refusal = upload->admit(store.queued_bytes().fetch_add(upload->bytes.size()), store.limits())) {
    store.queued_bytes() -= upload->bytes.size();
    return refusal;
  }
  store.writer().submit({[pending = upload.get()](Database& db) { pending->apply(db); },
                         [&store, upload, done = std::move(done)](const std::exception_ptr& error) {
                           store.queued_bytes() -= upload->bytes.size();
                           if (error) upload->refund();
                           if (!error) upload->mirror(store.limits());
                           done(error);
                         }});
  return std::nullopt;
}

bool spend_allowance(Member& member, std::size_t rows, const StoreLimits& limits) {
  DailyUse& use = member.use_today();
  if (use.rows >= limits.own_rows_sent_a_day) return false;
  use.rows += rows;
  return true;
}

Backlog read_backlog(Database& db, std::int64_t campaign_id, const BacklogChoice& choice) {
  Backlog backlog;
  const auto add = [&](const std::string& sensor, const Series& rows) {
    if (!choice.wants || choice.wants(sensor)) backlog.by_sensor[sensor].append(rows);
  };
  Query row = db.query("SELECT id, data FROM upload WHERE campaign_id = ? AND id > ? ORDER BY id", campaign_id,
                       choice.after_upload);
  while (backlog.bytes < choice.enough_bytes && row.step()) {
    backlog.last_upload = row.integer(0);
    backlog.bytes += row.bytes(1).size();
    try {
      const Batch batch = decode_upload(row.bytes(1));
      if (batch.sensor_names.size() == 1) {
        add(batch.sensor_names[0], batch.rows);
        continue;
      }
      const std::vector<Series> parts = split_by_sensor(batch);
      for (std::size_t sensor = 0; sensor < parts.size(); ++sensor) add(batch.sensor_names[sensor], parts[sensor]);
    } catch (const DamagedData&) {
      backlog.damaged.push_back(backlog.last_upload);
    }
  }
  return backlog;
}

void load_value_names(Database& db, std::int64_t campaign_id, CampaignState& state) {
  Query row = db.query(
      "SELECT sensor.name, value_name.name, from_operator FROM sensor JOIN value_name ON sensor_id = id "
      "WHERE campaign_id = ?",
      campaign_id);
  while (row.step()) state.add_value_name(state.members.at(row.text(0)), row.text(1), row.integer(2) != 0);
}

void load_upload_state(Database& db, std::int64_t campaign_id, const StoreLimits& limits, CampaignState& state) {
  const std::int64_t merged = db.integer("SELECT merged_upload FROM campaign WHERE id = ?", campaign_id).value_or(0);
  Query backlog =
      db.query("SELECT max(id), sum(length(data)) FROM upload WHERE campaign_id = ? AND id > ?", campaign_id, merged);
  backlog.step();
  state.erased = std::make_shared<ErasedSpans>(db, campaign_id);
  state.full_days = std::make_shared<FullDays>(db, campaign_id, limits.rows_a_day);
  state.last_upload = std::max(merged, backlog.integer(0));
  state.backlog_bytes = backlog.integer(1);
}

}  // namespace crowdcal
