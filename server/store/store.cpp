#include "server/store/store.hpp"

#include <fmt/format.h>

#include "proto/settings.hpp"
#include "proto/text/time.hpp"
#include "server/store/results.hpp"
#include "server/store/runs.hpp"
#include "server/store/schema.hpp"
#include "server/store/sensors.hpp"
#include "server/store/tokens.hpp"
#include "server/store/uploads.hpp"

namespace crowdcal {

Store::Store(const std::filesystem::path& folder, const StoreLimits& limits)
    : folder_(folder), limits_(limits), writer_(open_and_load()) {}

Database Store::open_and_load() try {
  Database db(folder_.database_file(), Database::Mode::kWrite);
  db.execute_script("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON");
  migrate(db, migrations());
  db.execute_script("PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 67108864");
  requeue_interrupted_runs(db);

  for (Query row = db.query("SELECT id, name, settings, created_ms, edits FROM campaign"); row.step();) {
    const auto campaign = std::make_shared<Campaign>(row.integer(0), row.text(1));
    campaigns_.lock()->emplace(campaign->name, campaign);
    const auto state = campaign->state.lock();
    state->setup = std::make_shared<Setup>(stored_settings(row.bytes(2)));
    state->last_run_ms = row.integer(3);
    state->edits = row.integer(4);
    const std::size_t damaged_before = damaged_reads_;
    state->results = load_last_good_results(*this, db, campaign->id);
    load_members(db, campaign->id, *state);
    load_value_names(db, campaign->id, *state);
    load_upload_state(db, campaign->id, limits_, *state);
    load_run_state(db, campaign->id, *state);
    if (damaged_reads_ > damaged_before) state->calibrated_revision = 0;  // The next run on the schedule replaces them.
  }
  *tokens_.lock() = load_tokens(db);
  return db;
} catch (const StoreError& error) {
  throw StoreError(fmt::format("cannot open {}: {}", folder_.database_file().string(), error.what()));
}

std::shared_ptr<Campaign> Store::find_campaign(std::string_view name) {
  const auto campaigns = campaigns_.lock();
  const auto found = campaigns->find(name);
  return found == campaigns->end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<Campaign>> Store::campaigns() {
  std::vector<std::shared_ptr<Campaign>> all;
  const auto campaigns = campaigns_.lock();
  all.reserve(campaigns->size());
  for (const auto& [name, campaign] : *campaigns) all.push_back(campaign);
  return all;
}

bool Store::put_campaign(const std::string& name, const Settings& settings) {
  const std::string text = encode_settings(settings);
  const auto setup = std::make_shared<const Setup>(settings);
  const std::int64_t now_ms = wall_clock_ms();
  std::optional<std::int64_t> changed_id;
  bool is_new = false;
  const auto apply = [&](Database& db) {
    changed_id = db.integer(
        "INSERT INTO campaign (name, settings, created_ms) VALUES (?1, ?2, ?3) "
        "ON CONFLICT (name) DO UPDATE SET settings = ?2, edits = edits + 1 WHERE settings != ?2 RETURNING id",
        name, text, now_ms);
  };
  writer_.write(apply, [&] {
    if (!changed_id) return;
    std::shared_ptr<Campaign> campaign = find_campaign(name);
    is_new = campaign == nullptr;
    if (is_new) campaign = std::make_shared<Campaign>(*changed_id, name);
    {
      const auto state = campaign->state.lock();
      state->setup = setup;
      state->forget_cached_answers();
      if (is_new) state->last_run_ms = now_ms;
      if (!is_new) ++state->edits;
    }
    campaigns_.lock()->emplace(name, campaign);
  });
  return is_new;
}

void Store::delete_campaign(const Campaign& campaign) {
  const auto apply = [&](Database& db) { db.execute("DELETE FROM campaign WHERE id = ?", campaign.id); };
  writer_.write(apply, [&] {
    std::erase_if(*campaigns_.lock(), [&](const auto& entry) { return entry.second->id == campaign.id; });
    std::erase_if(*tokens_.lock(), [&](const auto& entry) { return entry.second->campaign_id == campaign.id; });
  });
  purge();
}

void Store::release_free_pages() {
  bool is_worth_it = false;
  read([&](Database& db) {
    const std::int64_t free = db.integer("PRAGMA freelist_count").value_or(0);
    is_worth_it = free >= 64 && free >= db.integer("PRAGMA page_count").value_or(0) / 8;
  });
  if (!is_worth_it) return;
  writer_.write([](Database& db) { db.execute_script("PRAGMA incremental_vacuum(8192)"); });
  writer_.checkpoint();
}

bool Store::purge() {
  is_purge_due_ = false;
  const bool is_done = writer_.checkpoint();
  if (!is_done) purge_soon();
  return is_done;
}

void Store::probe_disk() {
  writer_.write([](Database& db) {
    db.execute_script("CREATE TABLE probe (data); INSERT INTO probe VALUES (zeroblob(262144)); DROP TABLE probe");
  });
}

void Store::read(const std::function<void(Database&)>& work) {
  std::optional<Database> db;
  if (const auto idle = idle_readers_.lock(); !idle->empty()) {
    db.emplace(std::move(idle->back()));
    idle->pop_back();
  }
  if (!db) db.emplace(folder_.database_file(), Database::Mode::kRead);
  {
    Transaction transaction(*db, Database::Mode::kRead);
    work(*db);
    transaction.commit();
  }
  idle_readers_.lock()->push_back(*std::move(db));
}

void count_edit(Database& db, const Campaign& campaign) {
  db.execute("UPDATE campaign SET edits = edits + 1 WHERE id = ?", campaign.id);
}

Settings stored_settings(std::string_view text) {
  Result<Settings> settings = decode_settings(text);
  if (!settings) throw StoreError("a campaign's settings are damaged: " + settings.error().message);
  return *std::move(settings);
}

}  // namespace crowdcal
