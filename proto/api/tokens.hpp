#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/result.hpp"
#include "proto/names.hpp"

namespace crowdcal {

enum class TokenKind { kSensor, kGateway, kJoin, kAdmin };

template <>
inline constexpr auto kNames<TokenKind> = std::to_array<std::string_view>({"sensor", "gateway", "join", "admin"});

// What a token allows. Its secret is shown once, when it is made, and only a hash of it is kept.
struct Token {
  std::int64_t id = 0;
  std::int64_t campaign_id = 0;
  TokenKind kind = TokenKind::kSensor;
  std::string sensor;  // Of a sensor's token.
  std::string label;
  std::vector<std::string> references;    // Those whose readings a gateway may write.
  std::optional<std::int64_t> uses_left;  // Of a join code.
  std::int64_t created_ms = 0;
  std::int64_t expires_ms = kAfterAll;
};

struct SensorSecret {
  std::string sensor;
  std::string secret;
};

// A request for a gateway token or a join code.
Result<Token> decode_token_request(std::string_view text);
// The model that a joining sensor names. The text may be empty, and so may the model.
Result<std::string> decode_join_request(std::string_view text);

std::string encode_new_token(const Token& token, std::string_view secret);
std::string encode_tokens(std::span<const Token> tokens);
std::string encode_sensor_secret(const SensorSecret& sensor);
// Leaves out secrets that are empty.
std::string encode_enrolment(std::span<const SensorSecret> sensors, const std::vector<std::string>& notes);

}  // namespace crowdcal
