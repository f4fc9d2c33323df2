#include "server/store/erasure.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "proto/api/erasure.hpp"
#include "proto/text/time.hpp"
#include "server/log.hpp"
#include "server/store/block_codec.hpp"
#include "server/store/bytes.hpp"
#include "server/store/days.hpp"
#include "server/store/publication.hpp"
#include "server/store/results.hpp"
#include "server/store/upload_codec.hpp"
#include "server/store/uploads.hpp"

namespace crowdcal {
namespace {

// A reading's time is at most this far ahead of its arrival.
constexpr std::int64_t kMostAheadMs = kDayMs;
constexpr std::int64_t kMostSpansOfASensor = 20'000;

std::vector<std::int64_t> ids_from(Query rows) {
  std::vector<std::int64_t> ids;
  while (rows.step()) ids.push_back(rows.integer(0));
  return ids;
}

class Eraser {
 public:
  Eraser(Database& db, const Campaign& campaign, const Erasure& erasure)
      : db_(db), campaign_(campaign), erasure_(erasure), span_(erasure.span) {}

  void erase() {
    erase_from_uploads();
    const bool has_expired =
        db_.integer("SELECT expired_before_ms > ? FROM campaign WHERE id = ?", span_.from_ms, campaign_.id) == 1;
    Query sensor = db_.query("SELECT id, name FROM sensor WHERE campaign_id = ? AND name = ifnull(?, name)",
                             campaign_.id, erasure_.sensor);
    while (sensor.step()) erase_sensor(sensor.integer(0), sensor.text(1), has_expired);
    redact_reports();

    const std::string scope = erasure_.sensor.value_or("");
    if (erasure_.refuses_resends) {
      refuse(scope, {span_.from_ms, std::min(span_.to_ms, now_ms_)});
    } else {
      lift_refusals(scope);
    }
    db_.execute("UPDATE campaign SET erasures = erasures + 1, edits = edits + 1 WHERE id = ?", campaign_.id);
  }

  std::int64_t erased() const { return erased_; }
  std::int64_t damaged() const { return damaged_; }

 private:
  void erase_sensor(std::int64_t id, const std::string& name, bool has_expired) {
    Series& unmerged = unmerged_[name];
    settle(unmerged);
    const std::int64_t damaged_before = damaged_;
    const std::int64_t erased_before = erased_;
    std::set<std::int64_t> days;
    for (const DayRows& rows : rows_by_day(unmerged)) days.insert(rows.day);
    for (const std::int64_t day :
         ids_from(db_.query("SELECT day FROM block WHERE sensor_id = ? AND day BETWEEN ? AND ?", id,
                            day_of(span_.from_ms), day_of(span_.to_ms - 1)))) {
      days.insert(day);
    }
    for (const std::int64_t day : days) erase_day(id, name, day);
    erase_arrivals(id);
    if (span_ == TimeSpan()) db_.execute("DELETE FROM value_name WHERE sensor_id = ?", id);
    // Even if nothing was stored, a rejection may quote a position.
    db_.execute(
        "UPDATE activity SET rejection_ms = ?2, rejection_field = '', rejection_message = '', newest_reading_ms = "
        "iif(newest_reading_ms >= ?3 AND newest_reading_ms < ?4, ?2, newest_reading_ms) WHERE sensor_id = ?1",
        id, kBeforeAll, span_.from_ms, span_.to_ms);
    if (erased_ == erased_before && damaged_ == damaged_before && !has_expired) return;

    affected_.insert(name);
    withdraw_public_cells(db_, id, span_);
    db_.execute(
        "DELETE FROM calibration WHERE sensor_id = ? AND (SELECT finished_ms FROM outcome JOIN run ON run.id = run_id "
        "WHERE outcome.id = outcome_id) + ? >= ?",
        id, kMostAheadMs, span_.from_ms);
  }

  void erase_from_uploads() {
    for (const std::int64_t id : ids_from(db_.query("SELECT id FROM upload WHERE campaign_id = ?", campaign_.id))) {
      const std::optional<Batch> batch = load("SELECT data FROM upload WHERE id = ?", id, decode_upload);
      const Batch rest = batch ? rest_of(*batch) : Batch();
      if (batch && rest.rows.size() == batch->rows.size()) continue;
      // An emptied upload stays until the merge, since the campaign's revision counts on its id.
      db_.execute("UPDATE upload SET data = ? WHERE id = ?", Blob{encode_upload(rest)}, id);
    }
  }

  // The rows that stay. The times of the others are noted.
  Batch rest_of(const Batch& batch) {
    Batch rest;
    const std::vector<Series> parts = split_by_sensor(batch);
    for (std::size_t sensor = 0; sensor < parts.size(); ++sensor) {
      const std::string& name = batch.sensor_names[sensor];
      if (erasure_.sensor.value_or(name) == name) {
        rest.rows.append(without_span(parts[sensor], unmerged_[name]));
      } else {
        rest.rows.append(parts[sensor]);
      }
      if (rest.rows.size() == rest.sensor.size()) continue;
      rest.sensor.resize(rest.rows.size(), rest.sensor_names.size());
      rest.sensor_names.push_back(name);
    }
    return rest;
  }

  void erase_day(std::int64_t sensor_id, const std::string& name, std::int64_t day) {
    Series gone;
    const DayRows unmerged = rows_on(unmerged_[name], day);
    gone.append(unmerged_[name], unmerged.first, unmerged.last);
    for (const std::int64_t id :
         ids_from(db_.query("SELECT id FROM block WHERE sensor_id = ? AND day = ?", sensor_id, day))) {
      const Series rows = load("SELECT data FROM block WHERE id = ?", id, decode_block).value_or(Series());
      const Series rest = without_span(rows, gone);
      if (rest.size() == 0) {
        db_.execute("DELETE FROM block WHERE id = ?", id);
      } else if (rest.size() < rows.size()) {
        db_.execute("UPDATE block SET readings = ?, data = ? WHERE id = ?", rest.size(), Blob{encode_block(rest)}, id);
      }
    }
    settle(gone);
    erased_ += std::ssize(gone.time_ms);
    if (erasure_.refuses_resends) refuse_future(name, std::span(gone.time_ms).subspan(first_row_from(gone, now_ms_)));
  }

  // A fast clock dates readings in the future. Those are refused one by one, to let the later ones through. But spans
  // are kept for good, so a sensor that has too many gets one for all.
  void refuse_future(const std::string& name, std::span<const std::int64_t> times) {
    if (times.empty()) return;
    const auto held =
        db_.integer("SELECT count(*) FROM erased_span WHERE campaign_id = ? AND sensor = ?", campaign_.id, name);
    if (held.value_or(0) + std::ssize(times) > kMostSpansOfASensor)
      return refuse(name, {times.front(), times.back() + 1});
    for (const std::int64_t time_ms : times) refuse(name, {time_ms, time_ms + 1});
  }

  // The rows outside the span. The times of those inside are added to `gone`.
  Series without_span(const Series& rows, Series& gone) const {
    Series rest;
    std::size_t first = 0;
    for (std::size_t row = 0; row <= rows.size(); ++row) {
      if (row < rows.size() && !span_.contains(rows.time_ms[row])) continue;
      if (first < row) rest.append(rows, first, row);
      if (row < rows.size()) gone.time_ms.push_back(rows.time_ms[row]);
      first = row + 1;
    }
    gone.lat.resize(gone.size(), kMissing);
    gone.lon.resize(gone.size(), kMissing);
    return rest;
  }

  // Absent if it is damaged. Nobody can tell then what it holds, so all of it has to go.
  template <class T>
  std::optional<T> load(const char* sql, std::int64_t id, T (*decode)(std::string_view)) {
    Query row = db_.query(sql, id);
    row.step();
    try {
      return decode(row.bytes(0));
    } catch (const DamagedData&) {
      ++damaged_;
      return std::nullopt;
    }
  }

  // A microphone's clock need not tell the time of day, so its erased arrivals are known again by their events.
  void erase_arrivals(std::int64_t sensor_id) {
    const auto in_ns = [](std::int64_t ms) {
      return std::clamp(ms, kBeforeAll / 1'000'000, kAfterAll / 1'000'000) * 1'000'000;
    };
    const std::int64_t from_ns = span_.from_ms == kBeforeAll ? kBeforeAll : in_ns(span_.from_ms);
    const std::int64_t last_ns = span_.to_ms == kAfterAll ? kAfterAll : in_ns(span_.to_ms) - 1;
    if (erasure_.refuses_resends) {
      db_.execute(
          "INSERT OR IGNORE INTO erased_arrival SELECT sensor_id, event FROM arrival "
          "WHERE sensor_id = ? AND time_ns BETWEEN ? AND ?",
          sensor_id, from_ns, last_ns);
    } else if (span_ == TimeSpan()) {
      db_.execute("DELETE FROM erased_arrival WHERE sensor_id = ?", sensor_id);
    }
    const std::int64_t erased =
        db_.execute("DELETE FROM arrival WHERE sensor_id = ? AND time_ns BETWEEN ? AND ?", sensor_id, from_ns, last_ns);
    if (erased == 0) return;
    erased_ += erased;
    // A geometry tells when and where each sound was, so none that the microphone had a part in can stay.
    for (const std::int64_t run : ids_from(db_.query("SELECT run_id FROM placement WHERE sensor_id = ?", sensor_id))) {
      db_.execute("DELETE FROM geometry WHERE run_id = ?", run);
      db_.execute("UPDATE run SET kept = 0, pinned = 0, settings = NULL WHERE id = ?", run);
    }
  }

  void redact_reports() {
    if (affected_.empty()) return;
    std::map<std::int64_t, std::string> redacted;
    Query row = db_.query(
        "SELECT outcome.id, report FROM outcome JOIN run ON run.id = run_id WHERE campaign_id = ? "
        "AND finished_ms + ? >= ?",
        campaign_.id, kMostAheadMs, span_.from_ms);
    while (row.step()) {
      std::string report = report_without(row.bytes(1), affected_);
      if (report != row.bytes(1)) redacted.emplace(row.integer(0), std::move(report));
    }
    for (const auto& [id, report] : redacted) db_.execute("UPDATE outcome SET report = ? WHERE id = ?", report, id);
  }

  void refuse(const std::string& scope, const TimeSpan& span) {
    if (span.from_ms >= span.to_ms) return;
    db_.execute("INSERT OR IGNORE INTO erased_span VALUES (?, ?, ?, ?)", campaign_.id, scope, span.from_ms, span.to_ms);
  }

  void lift_refusals(const std::string& scope) {
    std::vector<TimeSpan> lifted;
    Query row = db_.query(
        "DELETE FROM erased_span WHERE campaign_id = ? AND sensor = ? AND to_ms > ? AND from_ms < ? "
        "RETURNING from_ms, to_ms",
        campaign_.id, scope, span_.from_ms, span_.to_ms);
    while (row.step()) lifted.push_back({row.integer(0), row.integer(1)});
    for (const TimeSpan& span : lifted) {
      refuse(scope, {span.from_ms, span_.from_ms});
      refuse(scope, {span_.to_ms, span.to_ms});
    }
  }

  Database& db_;
  const Campaign& campaign_;
  const Erasure& erasure_;
  const TimeSpan span_;
  const std::int64_t now_ms_ = wall_clock_ms();
  std::map<std::string, Series> unmerged_;  // The times of the rows erased from uploads, by sensor.
  std::set<std::string> affected_;
  std::int64_t erased_ = 0;
  std::int64_t damaged_ = 0;
};

void forget_activity(CampaignState& state, const Erasure& erasure) {
  for (auto& [name, member] : state.members) {
    if (erasure.sensor.value_or(name) != name) continue;
    member.activity.last_rejection = {};
    if (erasure.span.contains(member.activity.newest_reading_ms)) member.activity.newest_reading_ms = kBeforeAll;
  }
  if (!erasure.sensor) state.unknown_senders.clear();
}

void forget_value_names(CampaignState& state, const std::optional<std::string>& sensor) {
  state.value_names.clear();
  state.operators_value_names.clear();
  for (auto& [name, member] : state.members) {
    if (sensor.value_or(name) == name) member.value_names = member.operators_value_names = {};
    state.value_names.insert_range(member.value_names);
    state.operators_value_names.insert_range(member.operators_value_names);
  }
}

}  // namespace

std::int64_t erase(Store& store, Campaign& campaign, const Erasure& erasure) {
  const std::lock_guard rewriting(campaign.rewriting);
  std::optional<Eraser> eraser;
  CampaignState fresh;
  const auto apply = [&](Database& db) {
    eraser.emplace(db, campaign, erasure).erase();
    fresh.results = load_last_good_results(store, db, campaign.id);
    load_upload_state(db, campaign.id, store.limits(), fresh);
  };
  store.writer().write(apply, [&] {
    const auto state = campaign.state.lock();
    ++state->edits;
    state->erased = fresh.erased;
    state->full_days = fresh.full_days;
    state->backlog_bytes = fresh.backlog_bytes;
    state->results = fresh.results;
    state->forget_cached_answers();
    if (erasure.span == TimeSpan()) forget_value_names(*state, erasure.sensor);
    forget_activity(*state, erasure);
  });
  log_info("erased", {{"campaign", campaign.name}, {"readings", eraser->erased()}});
  if (eraser->damaged() > 0) {
    log_warning("the erasure took damaged blocks or uploads whole",
                {{"campaign", campaign.name}, {"count", eraser->damaged()}});
  }
  return eraser->erased();
}

}  // namespace crowdcal
