#include "server/store/merge.hpp"

#include <algorithm>
#include <utility>

#include "proto/text/time.hpp"
#include "server/log.hpp"
#include "server/store/block_codec.hpp"
#include "server/store/bytes.hpp"
#include "server/store/days.hpp"
#include "server/store/uploads.hpp"

namespace crowdcal {
namespace {

// Below this a block's fixed cost outweighs the cost of writing it again.
constexpr std::size_t kSmallBlockRows = 128;

struct NewBlock {
  std::int64_t sensor_id = 0;
  std::int64_t day = 0;
  std::size_t rows = 0;
  std::string bytes;
  std::vector<std::int64_t> replaces;
};

// The new rows swallow the day's latest blocks for as long as those are not much larger. So a day has few blocks, and a
// row is written again only a logarithmic number of times, however often merges come.
NewBlock make_block(Database& db, std::int64_t sensor_id, const Series& series, const DayRows& fresh) {
  NewBlock block{.sensor_id = sensor_id, .day = fresh.day, .rows = fresh.last - fresh.first};
  std::vector<Series> swallowed;
  Query older = db.query("SELECT id, readings, data FROM block WHERE sensor_id = ? AND day = ? ORDER BY id DESC",
                         sensor_id, fresh.day);
  while (older.step() && std::cmp_less_equal(older.integer(1), std::max(2 * block.rows, kSmallBlockRows))) {
    try {
      swallowed.push_back(decode_block(older.bytes(2)));
    } catch (const DamagedData&) {
      break;  // It stays as it is, for readers to report.
    }
    block.replaces.push_back(older.integer(0));
    block.rows += swallowed.back().size();
  }

  Series rows;
  for (; !swallowed.empty(); swallowed.pop_back()) rows.append(swallowed.back());
  rows.append(series, fresh.first, fresh.last);
  settle(rows);
  block.rows = rows.size();
  block.bytes = encode_block(rows);
  return block;
}

void save(Database& db, std::int64_t campaign_id, const NewBlock& block) {
  for (const std::int64_t id : block.replaces) db.execute("DELETE FROM block WHERE id = ?", id);
  db.execute("INSERT INTO block (campaign_id, sensor_id, day, readings, data) VALUES (?, ?, ?, ?, ?)", campaign_id,
             block.sensor_id, block.day, block.rows, Blob{block.bytes});
}

// Damaged uploads stay, for readers to report.
void delete_merged(Database& db, std::int64_t campaign_id, std::int64_t after, const Backlog& backlog) {
  std::vector<std::int64_t> ends = backlog.damaged;
  ends.push_back(backlog.last_upload + 1);
  for (const std::int64_t end : ends) {
    db.execute("DELETE FROM upload WHERE campaign_id = ? AND id > ? AND id < ?", campaign_id, after, end);
    after = end;
  }
  db.execute("UPDATE campaign SET merged_upload = ? WHERE id = ?", backlog.last_upload, campaign_id);
}

}  // namespace

void merge_uploads(Store& store, Campaign& campaign, std::size_t enough_bytes) {
  const std::lock_guard rewriting(campaign.rewriting);
  std::int64_t merged = 0;
  Backlog backlog;
  store.read([&](Database& db) {
    merged = db.integer("SELECT merged_upload FROM campaign WHERE id = ?", campaign.id).value_or(0);
    backlog = read_backlog(db, campaign.id, {.after_upload = merged, .enough_bytes = enough_bytes});
  });

  std::vector<NewBlock> blocks;
  std::unordered_map<std::string, std::size_t> rows_merged;
  for (auto& entry : backlog.by_sensor) {
    Series series = std::move(entry.second);
    rows_merged[entry.first] = series.size();
    settle(series);
    store.read([&](Database& db) {
      const auto id = db.integer("SELECT id FROM sensor WHERE campaign_id = ? AND name = ?", campaign.id, entry.first);
      if (!id) return;  // It has been deleted since.
      for (const DayRows& day : rows_by_day(series)) blocks.push_back(make_block(db, *id, series, day));
    });
  }
  // A run reads a day at a time, so a day's blocks should lie together.
  std::ranges::sort(blocks, {}, [](const NewBlock& block) { return std::pair(block.day, block.sensor_id); });

  std::shared_ptr<const FullDays> full_days;
  const auto apply = [&](Database& db) {
    if (backlog.last_upload != 0) delete_merged(db, campaign.id, merged, backlog);
    for (const NewBlock& block : blocks) save(db, campaign.id, block);
    full_days = std::make_shared<FullDays>(db, campaign.id, store.limits().rows_a_day);
  };
  store.writer().write(apply, [&] {
    const auto state = campaign.state.lock();
    const bool is_all = state->last_upload <= std::max(merged, backlog.last_upload);
    state->backlog_bytes = is_all ? 0 : state->backlog_bytes - std::min(state->backlog_bytes - 1, backlog.bytes);
    state->full_days = full_days;
    bool is_pressing = backlog.bytes >= enough_bytes;
    for (auto& [name, member] : state->members) {
      if (member.unmerged_rows == 0) continue;
      member.unmerged_rows -= is_all ? member.unmerged_rows : std::min(member.unmerged_rows, rows_merged[name]);
      is_pressing |= member.unmerged_rows >= store.limits().own_unmerged_rows / 4;
    }
    if (!is_pressing) state->backlog_since_ms = wall_clock_ms();
  });
  for (const std::int64_t id : backlog.damaged) {
    ++store.damaged_reads();
    log_error("an upload is damaged and was not merged", {{"campaign", campaign.name}, {"upload", id}});
  }
}

}  // namespace crowdcal
