#include "server/store/uploads.hpp"

#include <algorithm>

#include "proto/text/time.hpp"
#include "server/store/bytes.hpp"
#include "server/store/sensors.hpp"
#include "server/store/upload_codec.hpp"

namespace crowdcal {
namespace {

// One sensor's part in an upload.
struct Share {
  std::string sensor;
  bool is_new = false;
  std::int64_t new_id = 0;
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
  return shares;
}

bool is_named_in(const Settings& settings, const std::string& name) {
  return std::ranges::any_of(settings.quantities, [&](const QuantitySettings& quantity) {
    return quantity.name == name || std::ranges::count(quantity.covariates, name) > 0;
  });
}

struct PendingUpload {
  std::shared_ptr<Campaign> campaign;
  std::string bytes;
  std::vector<Share> shares;
  std::vector<std::string> new_value_names;
  std::int64_t erasures = 0;
  std::int64_t id = 0;

  std::optional<UploadRefusal> find_what_is_new(const Batch& batch, const StoreLimits& limits) {
    const auto state = campaign->state.lock();
    if (state->backlog_bytes > limits.backlog_bytes) return UploadRefusal::kBusy;
    for (Share& share : shares) share.is_new = state->find(share.sensor) == nullptr;
    for (const Column& column : batch.rows.columns) {
      if (state->value_names.contains(column.name)) continue;
      if (std::ranges::all_of(column.values, [](double value) { return std::isnan(value); })) continue;
      const bool is_full = state->value_names.size() + new_value_names.size() >= limits.value_names;
      if (is_full && !is_named_in(state->setup->settings, column.name)) return UploadRefusal::kTooManyValueNames;
      new_value_names.push_back(column.name);
    }
    return std::nullopt;
  }

  void apply(Database& db) {
    if (count_of_erasures(db, campaign->id) != erasures &&
        ErasedSpans(db, campaign->id).covers_any(decode_upload(bytes))) {
      throw StoreError("an erasure overtook the upload");
    }
    for (Share& share : shares) {
      if (share.is_new) share.new_id = ensure_sensor(db, campaign->id, share.sensor, Origin::kSeen);
    }
    for (const std::string& name : new_value_names) {
      db.execute("INSERT OR IGNORE INTO value_name (campaign_id, name) VALUES (?, ?)", campaign->id, name);
    }
    db.execute("INSERT INTO upload (campaign_id, data) VALUES (?, ?)", campaign->id, Blob{bytes});
    id = db.last_id();
  }

  void mirror() const {
    const std::int64_t now_ms = wall_clock_ms();
    const auto state = campaign->state.lock();
    state->last_upload = id;
    if (state->backlog_bytes == 0) state->backlog_since_ms = now_ms;
    state->backlog_bytes += bytes.size();
    state->value_names.insert(new_value_names.begin(), new_value_names.end());
    for (const Share& share : shares) {
      Member& member = add_member(*state, share.new_id, share.sensor, Origin::kSeen);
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
                                           std::function<void(const std::exception_ptr&)> done, std::int64_t erasures) {
  if (store.queued_bytes() > store.limits().queued_bytes) return UploadRefusal::kBusy;
  const auto upload = std::make_shared<PendingUpload>();
  upload->campaign = std::move(campaign);
  upload->erasures = erasures;
  upload->shares = shares_in(batch);
  if (const auto refusal = upload->find_what_is_new(batch, store.limits())) return refusal;
  upload->bytes = encode_upload(batch);

  store.queued_bytes() += upload->bytes.size();
  store.writer().submit({[pending = upload.get()](Database& db) { pending->apply(db); },
                         [&store, upload, done = std::move(done)](const std::exception_ptr& error) {
                           store.queued_bytes() -= upload->bytes.size();
                           if (!error) upload->mirror();
                           done(error);
                         }});
  return std::nullopt;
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

void load_upload_state(Database& db, std::int64_t campaign_id, CampaignState& state) {
  for (Query row = db.query("SELECT name FROM value_name WHERE campaign_id = ?", campaign_id); row.step();) {
    state.value_names.insert(row.text(0));
  }
  const std::int64_t merged = db.integer("SELECT merged_upload FROM campaign WHERE id = ?", campaign_id).value_or(0);
  Query backlog =
      db.query("SELECT max(id), sum(length(data)) FROM upload WHERE campaign_id = ? AND id > ?", campaign_id, merged);
  backlog.step();
  state.erased = std::make_shared<ErasedSpans>(db, campaign_id);
  state.last_upload = std::max(merged, backlog.integer(0));
  state.backlog_bytes = backlog.integer(1);
}

}  // namespace crowdcal
