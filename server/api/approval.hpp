#pragma once

#include <string_view>

#include "server/api/call.hpp"

namespace crowdcal {

// Whoever sends made-up readings can tell from their calibration where and when they met somebody. Anybody may have
// seen a join code, so a sensor that came by one is told nothing that a run found until the organiser approves it.
bool awaits_approval(const Call& call, const Member& member);
// The same of the caller's own sensor. It takes the campaign's lock.
bool awaits_approval(const Call& call);

inline constexpr std::string_view kAwaitsApproval = "Its calibration is shown once the organiser has approved it.";

}  // namespace crowdcal
