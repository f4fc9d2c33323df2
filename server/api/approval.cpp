#include "server/api/approval.hpp"

namespace crowdcal {

bool awaits_approval(const Call& call, const Member& member) {
  return call.token->kind == TokenKind::kSensor && member.origin == Origin::kJoined;
}

bool awaits_approval(const Call& call) {
  const auto state = call.campaign->state.lock();
  const Member* member = state->find(call.token->sensor);
  return member != nullptr && awaits_approval(call, *member);
}

}  // namespace crowdcal
