#include "server/api/fair_share.hpp"

#include <algorithm>

#include "server/api/handlers.hpp"

namespace crowdcal {
namespace {

// A quarter of what all bodies may take, and a little for small requests beside large ones.
constexpr std::size_t kShareBytes = 72 << 20;
constexpr std::size_t kExportBytes = 32 << 20;
constexpr std::size_t kAllExportsBytes = 512 << 20;
constexpr std::size_t kOtherWorkBytes = 1 << 20;
constexpr std::size_t kLeastBytes = 256 << 10;

std::size_t weight_of(const Route& route, const http::Request& request) {
  if (route.handle == get_readings) return kExportBytes;
  const bool is_chunked = !request.header("transfer-encoding").empty();
  const std::size_t body = is_chunked ? route.body_limit : number_in(request.header("content-length"));
  return std::max(std::min(body, route.body_limit), route.is_quick ? kLeastBytes : kOtherWorkBytes);
}

// An export holds one day of its sensor, which is at most all that the sensor has sent.
std::size_t memory_of_export(const Call& call) {
  const auto state = call.campaign->state.lock();
  const Member* member = state->find(call.token->sensor);
  if (member == nullptr) return 0;
  const std::size_t rows = std::min<std::size_t>(member->activity.accepted, call.store.limits().rows_a_day);
  return std::min(rows * (3 + member->value_names.size()) * sizeof(double), kAllExportsBytes / 2);
}

bool is_volunteers(const Token& token) { return token.kind == TokenKind::kSensor || token.kind == TokenKind::kJoin; }

}  // namespace

std::optional<FairShares::Claim> FairShares::claim(const Route& route, const Call& call) {
  if (!call.token || !is_volunteers(*call.token)) return Claim();
  auto& claimed = claimed_by_token_[call.token->id];
  if (!claimed) claimed = std::make_shared<std::atomic<std::size_t>>();
  const std::size_t weight = weight_of(route, call.request);
  const std::size_t exported = route.handle == get_readings ? memory_of_export(call) : 0;
  // An export leaves as much room as it takes, so that large ones cannot shut out small ones.
  if (*claimed + weight > kShareBytes || *claimed_by_exports_ + 2 * exported > kAllExportsBytes) return std::nullopt;
  *claimed += weight;
  *claimed_by_exports_ += exported;
  return Claim(nullptr, [claimed, weight, exports = claimed_by_exports_, exported](void*) {
    *claimed -= weight;
    *exports -= exported;
  });
}

http::Workers::Lane lane_of(const Call& call) {
  if (!call.token) return 0;  // No token has this id.
  return is_volunteers(*call.token) ? http::Workers::Lane(call.token->id) : std::nullopt;
}

}  // namespace crowdcal
