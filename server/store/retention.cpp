#include "server/store/retention.hpp"

#include "proto/text/time.hpp"
#include "server/log.hpp"

namespace crowdcal {
namespace {

std::optional<std::int64_t> oldest_expired_day(Database& db, const Campaign& campaign, std::int64_t now_ms) {
  return db.integer(
      "SELECT min(day) FROM block WHERE campaign_id = ?1 "
      "AND day < ?2 - (SELECT retention_days FROM campaign WHERE id = ?1)",
      campaign.id, day_of(now_ms));
}

}  // namespace

std::optional<std::int64_t> retention_days(Store& store, const Campaign& campaign) {
  std::optional<std::int64_t> days;
  store.read([&](Database& db) { days = db.integer("SELECT retention_days FROM campaign WHERE id = ?", campaign.id); });
  return days;
}

void set_retention_days(Store& store, const Campaign& campaign, std::optional<std::int64_t> days) {
  store.writer().write(
      [&](Database& db) { db.execute("UPDATE campaign SET retention_days = ? WHERE id = ?", days, campaign.id); });
}

bool expire_oldest_day(Store& store, Campaign& campaign, std::int64_t now_ms) {
  std::optional<std::int64_t> day;
  store.read([&](Database& db) { day = oldest_expired_day(db, campaign, now_ms); });
  if (!day) return false;
  const std::lock_guard rewriting(campaign.rewriting);
  store.writer().write([&](Database& db) {
    day = oldest_expired_day(db, campaign, now_ms);  // The retention may have been lengthened since.
    if (!day) return;
    db.execute("DELETE FROM block WHERE campaign_id = ? AND day = ?", campaign.id, *day);
    db.execute("UPDATE campaign SET expired_before_ms = max(ifnull(expired_before_ms, 0), ?) WHERE id = ?",
               (*day + 1) * kDayMs, campaign.id);
  });
  if (!day) return false;
  store.purge_soon();
  log_info("a day's readings expired",
           {{"campaign", campaign.name}, {"day", format_time(*day * kDayMs).substr(0, 10)}});
  return true;
}

}  // namespace crowdcal
