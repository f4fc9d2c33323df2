#pragma once

#include <cstdint>
#include <optional>

#include "server/store/store.hpp"

namespace crowdcal {

// For how many days raw readings are kept. Absent if they are kept for good, as they are at first.
std::optional<std::int64_t> retention_days(Store& store, const Campaign& campaign);
void set_retention_days(Store& store, const Campaign& campaign, std::optional<std::int64_t> days);

// Deletes the oldest UTC day of merged readings if all of it is past the campaign's retention, and says whether it did.
bool expire_oldest_day(Store& store, Campaign& campaign, std::int64_t now_ms);

}  // namespace crowdcal
