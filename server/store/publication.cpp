#include "server/store/publication.hpp"

#include <algorithm>

#include "proto/text/time.hpp"
#include "server/store/columns.hpp"

namespace crowdcal {
namespace {

void edit(Store& store, Campaign& campaign, const std::function<void(Database&)>& change) {
  const auto apply = [&](Database& db) {
    change(db);
    count_edit(db, campaign);
  };
  store.writer().write(apply, [&] { ++campaign.state.lock()->edits; });
}

}  // namespace

std::optional<PublicRules> load_public_rules(Store& store, std::int64_t campaign_id) {
  std::optional<PublicRules> rules;
  store.read([&](Database& db) {
    Query row = db.query("SELECT rules FROM publication WHERE campaign_id = ? AND rules NOT NULL", campaign_id);
    if (!row.step()) return;
    const Result<PublicRules> stored = decode_public_rules(row.bytes(0));
    if (!stored) throw StoreError(stored.error().message);
    rules = *stored;
  });
  return rules;
}

void save_public_rules(Store& store, Campaign& campaign, const std::optional<PublicRules>& rules) {
  const std::optional<std::string> text = rules ? std::optional(encode_public_rules(*rules)) : std::nullopt;
  edit(store, campaign, [&](Database& db) {
    db.execute("INSERT INTO publication VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET rules = ?2", campaign.id, text,
               new_secret());
  });
}

bool is_shown_alone(Store& store, std::int64_t sensor_id) {
  bool shown = false;
  store.read(
      [&](Database& db) { shown = db.integer("SELECT 1 FROM shown_alone WHERE sensor_id = ?", sensor_id) == 1; });
  return shown;
}

void set_shown_alone(Store& store, Campaign& campaign, std::int64_t sensor_id, bool shown) {
  if (is_shown_alone(store, sensor_id) == shown) return;
  edit(store, campaign, [&](Database& db) {
    if (shown) {
      db.execute("INSERT OR IGNORE INTO shown_alone VALUES (?)", sensor_id);
      return;
    }
    db.execute("DELETE FROM shown_alone WHERE sensor_id = ?", sensor_id);
    db.execute("DELETE FROM public_cell WHERE alone AND id IN (SELECT cell_id FROM public_source WHERE sensor_id = ?)",
               sensor_id);
  });
}

PublicState load_public_state(Store& store, std::int64_t campaign_id) {
  PublicState state;
  store.read([&](Database& db) {
    for (Query row = db.query("SELECT secret FROM publication WHERE campaign_id = ?", campaign_id); row.step();) {
      state.secret = row.text(0);
    }
    Query sensor =
        db.query("SELECT id FROM shown_alone JOIN sensor ON id = sensor_id WHERE campaign_id = ?", campaign_id);
    while (sensor.step()) state.shown_alone.insert(sensor.integer(0));
    Query day = db.query("SELECT quantity, day FROM public_day WHERE campaign_id = ?", campaign_id);
    while (day.step()) state.frozen.emplace(day.text(0), day.integer(1));
  });
  return state;
}

bool freeze_day(Store& store, const CampaignSnapshot& snapshot, std::int64_t edits, const std::string& quantity,
                std::int64_t day, std::span<const SourcedCell> cells) {
  const std::int64_t campaign_id = snapshot.campaign_id;
  bool is_current = false;
  store.writer().write([&](Database& db) {
    is_current = db.integer("SELECT edits FROM campaign WHERE id = ?", campaign_id) == edits;
    if (!is_current) return;
    db.execute("INSERT INTO public_day VALUES (?, ?, ?, ?, ?)", campaign_id, quantity, day,
               snapshot.results.at(quantity)->run, wall_clock_ms());
    for (const auto& [cell, sensors] : cells) {
      db.execute("INSERT INTO public_cell VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", campaign_id, quantity,
                 cell.period.from_ms, cell.period.to_ms, cell.box.lat.low, cell.box.lon.low, cell.box.lat.high,
                 cell.box.lon.high, cell.value, cell.sd, name_of(cell.status), cell.alone);
      const std::int64_t cell_id = db.last_id();
      for (const std::uint32_t sensor : sensors) {
        db.execute("INSERT INTO public_source VALUES (?, ?)", cell_id, snapshot.sensors[sensor].id);
      }
    }
  });
  return is_current;
}

// A mean's stamp can lie outside the period that it was counted in, by up to its averaging time.
void withdraw_public_cells(Database& db, std::int64_t sensor_id, const TimeSpan& span) {
  const std::int64_t slack_ms = db.integer("SELECT averaging_ms FROM sensor WHERE id = ?", sensor_id).value_or(0);
  db.execute(
      "DELETE FROM public_cell WHERE id IN (SELECT cell_id FROM public_source WHERE sensor_id = ?1) "
      "AND to_ms + ?2 > ?3 AND from_ms - ?2 < ?4",
      sensor_id, slack_ms, span.from_ms, span.to_ms);
}

PublicDays load_public_days(Store& store, std::int64_t campaign_id) {
  PublicDays days;
  store.read([&](Database& db) {
    // Hopping along the index from day to day costs far less than reading every cell.
    Query quantity = db.query("SELECT DISTINCT quantity FROM public_day WHERE campaign_id = ?", campaign_id);
    while (quantity.step()) {
      std::int64_t from_ms = kBeforeAll;
      while (const auto next_ms = db.integer(
                 "SELECT min(from_ms) FROM public_cell WHERE campaign_id = ? AND quantity = ? AND from_ms >= ?",
                 campaign_id, quantity.bytes(0), from_ms)) {
        from_ms = (days[quantity.text(0)].emplace_back(day_of(*next_ms)) + 1) * kDayMs;
      }
    }
  });
  return days;
}

std::vector<PublicCell> load_public_cells(Store& store, std::int64_t campaign_id, const std::string& quantity,
                                          std::int64_t day, const TimeSpan& span) {
  std::vector<PublicCell> cells;
  store.read([&](Database& db) {
    Query row = db.query(
        "SELECT from_ms, to_ms, south, north, west, east, value, sd, status, alone FROM public_cell "
        "WHERE campaign_id = ? AND quantity = ? AND from_ms >= ? AND from_ms < ? ORDER BY from_ms, id",
        campaign_id, quantity, std::max(span.from_ms, day * kDayMs), std::min(span.to_ms, (day + 1) * kDayMs));
    while (row.step()) {
      cells.push_back({.period = {row.integer(0), row.integer(1)},
                       .box = {{row.real(2), row.real(3)}, {row.real(4), row.real(5)}},
                       .value = row.real(6),
                       .sd = row.real(7),
                       .status = enum_at<Status>(row, 8),
                       .alone = row.integer(9) != 0});
    }
  });
  return cells;
}

}  // namespace crowdcal
