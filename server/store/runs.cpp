#include "server/store/runs.hpp"

#include "proto/text/time.hpp"
#include "server/store/columns.hpp"

namespace crowdcal {
namespace {

constexpr int kLatestRunsKept = 10;
constexpr int kLatestRunsListed = 1000;

// Newest first.
Query select_runs(Database& db, std::int64_t campaign_id, std::int64_t first, std::int64_t last) {
  return db.query(
      "SELECT number, state, scheduled, requested_ms, started_ms, finished_ms, error, pinned, kept, id FROM run "
      "WHERE campaign_id = ? AND number BETWEEN ? AND ? ORDER BY number DESC",
      campaign_id, first, last);
}

Run run_at(const Query& row) {
  return {.number = row.integer(0),
          .state = enum_at<RunState>(row, 1),
          .scheduled = row.integer(2) != 0,
          .requested_ms = row.integer(3),
          .started_ms = row.optional_integer(4),
          .finished_ms = row.optional_integer(5),
          .error = row.text(6),
          .pinned = row.integer(7) != 0,
          .kept = row.integer(8) != 0};
}

std::int64_t insert_run(Database& db, std::int64_t campaign_id, bool scheduled) {
  const std::int64_t number =
      db.integer("SELECT max(number) FROM run WHERE campaign_id = ?", campaign_id).value_or(0) + 1;
  db.execute("INSERT INTO run (campaign_id, number, state, scheduled, requested_ms) VALUES (?, ?, 'queued', ?, ?)",
             campaign_id, number, scheduled, wall_clock_ms());
  return number;
}

// Results stay for the latest runs, the last of each day, those pinned, and those still being served.
void drop_old_results(Database& db, std::int64_t campaign_id, std::int64_t latest) {
  Query dropped = db.query(R"sql(
      UPDATE run SET kept = 0, settings = NULL
      WHERE campaign_id = ?1 AND kept AND NOT pinned AND number <= ?2
        AND number NOT IN (SELECT max(number) FROM run WHERE campaign_id = ?1 AND state = 'done'
                           GROUP BY finished_ms / ?3)
        AND number NOT IN (SELECT max(number) FROM run JOIN outcome ON run_id = run.id
                           WHERE campaign_id = ?1 AND succeeded GROUP BY quantity)
      RETURNING id)sql",
                           campaign_id, latest - kLatestRunsKept, kDayMs);
  while (dropped.step()) {
    db.execute("DELETE FROM outcome WHERE run_id = ?", dropped.integer(0));
    db.execute("DELETE FROM geometry WHERE run_id = ?", dropped.integer(0));
  }
  db.execute("DELETE FROM run WHERE campaign_id = ? AND NOT kept AND number <= ?", campaign_id,
             latest - kLatestRunsListed);
}

}  // namespace

Run queue_run(Store& store, Campaign& campaign) {
  Run run;
  bool is_new = false;
  const auto apply = [&](Database& db) {
    const auto waiting =
        db.integer("SELECT max(number) FROM run WHERE campaign_id = ? AND state = 'queued'", campaign.id);
    is_new = !waiting;
    const std::int64_t number = is_new ? insert_run(db, campaign.id, false) : *waiting;
    Query row = select_runs(db, campaign.id, number, number);
    row.step();
    run = run_at(row);
  };
  store.writer().write(apply, [&] { campaign.state.lock()->unfinished_runs += is_new ? 1 : 0; });
  return run;
}

std::int64_t start_run(Store& store, Campaign& campaign) {
  const std::int64_t now_ms = wall_clock_ms();
  std::int64_t number = 0;
  bool is_new = false;
  const auto apply = [&](Database& db) {
    const auto oldest =
        db.integer("SELECT min(number) FROM run WHERE campaign_id = ? AND finished_ms IS NULL", campaign.id);
    is_new = !oldest;
    number = is_new ? insert_run(db, campaign.id, true) : *oldest;
    db.execute(
        "UPDATE run SET state = 'running', started_ms = max(?, requested_ms) WHERE campaign_id = ? AND number = ?",
        now_ms, campaign.id, number);
  };
  store.writer().write(apply, [&] {
    const auto state = campaign.state.lock();
    state->unfinished_runs += is_new ? 1 : 0;
    state->last_run_ms = now_ms;
  });
  return number;
}

bool finish_run(Store& store, Campaign& campaign, std::int64_t number, const RunEnding& ending, std::int64_t erasures) {
  const std::int64_t now_ms = wall_clock_ms();
  bool is_current = false;
  const auto apply = [&](Database& db) {
    is_current = count_of_erasures(db, campaign.id) == erasures;
    if (!is_current) return;
    const auto id = db.integer(
        "UPDATE run SET state = ?, error = ?, revision = ?, finished_ms = ? WHERE campaign_id = ? AND number = ? "
        "RETURNING id",
        name_of(ending.state), ending.error, ending.revision, now_ms, campaign.id, number);
    if (id && ending.save) ending.save(db, *id);
    drop_old_results(db, campaign.id, number);
  };
  store.writer().write(apply, [&] {
    if (!is_current) return;
    const auto state = campaign.state.lock();
    --state->unfinished_runs;
    if (ending.revision) state->calibrated_revision = *ending.revision;
    if (ending.publish) ending.publish(*state, number, now_ms);
  });
  return is_current;
}

std::optional<RunDetails> find_run(Store& store, const Campaign& campaign, std::int64_t number) {
  std::optional<RunDetails> details;
  store.read([&](Database& db) {
    Query row = select_runs(db, campaign.id, number, number);
    if (!row.step()) return;
    details = {.run = run_at(row)};
    Query report = db.query("SELECT report FROM outcome WHERE run_id = ? ORDER BY id", row.integer(9));
    while (report.step()) details->reports.push_back(report.text(0));
  });
  // A commit can be read a moment before it is mirrored. Whoever is told "done" must then be served the new results.
  if (details && details->run.finished_ms) store.writer().await_mirror();
  return details;
}

std::vector<Run> list_runs(Store& store, const Campaign& campaign) {
  std::vector<Run> runs;
  store.read([&](Database& db) {
    for (Query row = select_runs(db, campaign.id, 1, INT64_MAX); row.step();) runs.push_back(run_at(row));
  });
  store.writer().await_mirror();
  return runs;
}

void set_pinned(Store& store, const Campaign& campaign, std::int64_t number, bool pinned) {
  store.writer().write([&](Database& db) {
    db.execute("UPDATE run SET pinned = ? WHERE campaign_id = ? AND number = ? AND kept", pinned, campaign.id, number);
  });
}

void requeue_interrupted_runs(Database& db) {
  db.execute("UPDATE run SET state = 'queued', started_ms = NULL WHERE state = 'running'");
}

void load_run_state(Database& db, std::int64_t campaign_id, CampaignState& state) {
  Query row =
      db.query("SELECT count(*) - count(finished_ms), max(started_ms), max(revision) FROM run WHERE campaign_id = ?",
               campaign_id);
  row.step();
  state.unfinished_runs = static_cast<int>(row.integer(0));
  state.last_run_ms = std::max(state.last_run_ms, row.integer(1));
  state.calibrated_revision = row.integer(2);
}

}  // namespace crowdcal
