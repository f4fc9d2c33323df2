#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "proto/api/publication.hpp"
#include "server/store/store.hpp"

namespace crowdcal {

// Absent while the feed is off.
std::optional<PublicRules> load_public_rules(Store& store, std::int64_t campaign_id);
// No rules turn the feed off. What has been published stays frozen, and is served again once it is on.
void save_public_rules(Store& store, Campaign& campaign, const std::optional<PublicRules>& rules);

bool is_shown_alone(Store& store, std::int64_t sensor_id);
// Opting out also withdraws the cells in which the sensor was shown alone.
void set_shown_alone(Store& store, Campaign& campaign, std::int64_t sensor_id, bool shown);

// What a publisher needs beside the rules and the readings.
struct PublicState {
  std::string secret;
  std::set<std::int64_t> shown_alone;
  std::set<std::pair<std::string, std::int64_t>> frozen;  // Quantities and days.
};

PublicState load_public_state(Store& store, std::int64_t campaign_id);

// Publishes a day for good. The cells' sensor indices point into the snapshot. It does nothing, and returns false, if
// the campaign's count of edits is no longer `edits`: an erasure or a change of rules may have overtaken the cells.
bool freeze_day(Store& store, const CampaignSnapshot& snapshot, std::int64_t edits, const std::string& quantity,
                std::int64_t day, std::span<const SourcedCell> cells);

// Removes every cell that the sensor had a part in and whose period overlaps the span. Their days stay frozen, so
// nothing that could be compared with them takes their place.
void withdraw_public_cells(Database& db, std::int64_t sensor_id, const TimeSpan& span);

PublicDays load_public_days(Store& store, std::int64_t campaign_id);
// Those whose periods start on that day and within the span.
std::vector<PublicCell> load_public_cells(Store& store, std::int64_t campaign_id, const std::string& quantity,
                                          std::int64_t day, const TimeSpan& span);

}  // namespace crowdcal
