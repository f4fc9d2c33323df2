#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proto/roster.hpp"
#include "server/store/store.hpp"

namespace crowdcal {

// Adds or updates the roster's sensors, all or none, and lists each once, in the roster's order. With `issue_tokens`
// each gets a new token. Tokens that it had stay valid, so that editing a roster locks no device out.
std::vector<SensorSecret> enrol(Store& store, Campaign& campaign, std::span<const RosterEntry> roster,
                                bool issue_tokens);

// Spends one use of a join code on a new sensor. The server names it, so that nobody can take a name that the admin
// is about to enrol. Absent if the code has no use left.
std::optional<SensorSecret> join(Store& store, Campaign& campaign, const Token& code, const std::string& model);

// Notes rows, or a whole request, that were refused.
void note_rejection(Campaign& campaign, const std::string& sensor, std::size_t rows, LastRejection rejection);
void save_activity(Store& store, Campaign& campaign);

// The id of the sensor, which is made, as an ordinary one, if there is none.
std::int64_t ensure_sensor(Database& db, std::int64_t campaign_id, const std::string& name, Origin origin);
// Mirrors a sensor that the database now has.
Member& add_member(CampaignState& state, std::int64_t id, const std::string& name, Origin origin);
void load_members(Database& db, std::int64_t campaign_id, CampaignState& state);

}  // namespace crowdcal
