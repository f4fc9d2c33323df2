#include "server/api/fair_share.hpp"

#include <algorithm>

#include "server/api/handlers.hpp"

namespace crowdcal {
namespace {

// A quarter of what all bodies may take, and a little for small requests beside large ones.
constexpr std::size_t kShareBytes = 72 << 20;
constexpr std::size_t kExportBytes = 32 << 20;
constexpr std::size_t kOtherWorkBytes = 1 << 20;
constexpr std::size_t kLeastBytes = 256 << 10;

std::size_t weight_of(const Route& route, const http::Request& request) {
  if (route.handle == get_readings) return kExportBytes;
  const bool is_chunked = !request.header("transfer-encoding").empty();
  const std::size_t body = is_chunked ? route.body_limit : number_in(request.header("content-length"));
  return std::max(std::min(body, route.body_limit), route.is_quick ? kLeastBytes : kOtherWorkBytes);
}

}  // namespace

std::optional<FairShares::Claim> FairShares::claim(const Route& route, const Call& call) {
  if (!call.token || (call.token->kind != TokenKind::kSensor && call.token->kind != TokenKind::kJoin)) return Claim();
  auto& claimed = claimed_by_token_[call.token->id];
  if (!claimed) claimed = std::make_shared<std::atomic<std::size_t>>();
  const std::size_t weight = weight_of(route, call.request);
  if (*claimed + weight > kShareBytes) return std::nullopt;
  *claimed += weight;
  return Claim(nullptr, [claimed, weight](void*) { *claimed -= weight; });
}

}  // namespace crowdcal
