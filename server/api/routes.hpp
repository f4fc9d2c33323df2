#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "server/api/call.hpp"

namespace crowdcal {

// The kinds of token that a route takes, as bits. A sensor's token reaches only the `{sensor}` that is its own.
using Callers = unsigned;
constexpr Callers callers_with(TokenKind kind) { return 1U << static_cast<unsigned>(kind); }
inline constexpr Callers kAnybody = 0;
inline constexpr Callers kAdmin = callers_with(TokenKind::kAdmin);
inline constexpr Callers kSensor = callers_with(TokenKind::kSensor);
inline constexpr Callers kGateway = callers_with(TokenKind::kGateway);
inline constexpr Callers kJoinCode = callers_with(TokenKind::kJoin);

inline constexpr std::size_t kSmallBodyBytes = 256 << 10;
inline constexpr std::size_t kLargeBodyBytes = 32 << 20;

struct Route {
  std::string_view method;
  std::string_view path;
  Callers callers = kAdmin;
  Answer (*handle)(Call&) = nullptr;
  std::size_t body_limit = kSmallBodyBytes;  // Both as sent and inflated.
  // It never waits, so for a short body it can run on the I/O thread instead of on a worker.
  bool is_quick = false;
  bool may_name_new_campaign = false;
  bool takes_metrics_token = false;
  Dialect dialect = Dialect::kNative;
  std::string_view campaign_parameter;  // Where the query names the campaign, if the path does not.
  std::string_view token_parameter;     // Where the query may hold the token, for clients that cannot set a header.
};

// Every route. A test holds proto/openapi.yaml to this list.
std::span<const Route> routes();

}  // namespace crowdcal
