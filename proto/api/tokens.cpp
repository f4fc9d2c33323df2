#include "proto/api/tokens.hpp"

#include "proto/json.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr std::int64_t kDefaultJoinUses = 1000;
constexpr std::int64_t kMostJoinUses = 100'000;

std::string name_or_empty(ObjectReader& object, std::string_view key) {
  std::string name = object.text(key).value_or("");
  if (!name.empty() && name_fault(name)) object.refuse(key, "one short line of text");
  return name;
}

Json token_json(const Token& token) {
  Json json = {{"id", token.id}, {"kind", name_of(token.kind)}};
  if (token.kind == TokenKind::kSensor) json["sensor"] = token.sensor;
  if (token.kind != TokenKind::kSensor) json["label"] = token.label;
  if (token.kind == TokenKind::kGateway) json["references"] = token.references;
  if (token.uses_left) json["uses_left"] = *token.uses_left;
  json["created_at"] = time_json(token.created_ms);
  json["expires_at"] = time_json(token.expires_ms);
  return json;
}

Json secret_json(const SensorSecret& sensor) {
  Json json = {{"sensor", sensor.sensor}};
  if (!sensor.secret.empty()) json["token"] = sensor.secret;
  return json;
}

}  // namespace

Result<Token> decode_token_request(std::string_view text) {
  const Result<Json> json = parse_json(text);
  if (!json) return std::unexpected(json.error());
  ObjectReader object(*json, "");
  Token token{.kind = named<TokenKind>(object.text("kind").value_or("")).value_or(TokenKind::kSensor)};
  if (token.kind == TokenKind::kGateway) {
    token.references = object.texts("references").value_or(std::vector<std::string>{});
  } else if (token.kind == TokenKind::kJoin) {
    token.uses_left = object.integer("uses", 1, kMostJoinUses).value_or(kDefaultJoinUses);
  } else {
    object.refuse("kind", "\"gateway\" or \"join\"");
  }
  token.label = name_or_empty(object, "label");
  token.expires_ms = object.time("expires_at").value_or(kAfterAll);
  if (std::optional<Failure> fault = object.finish()) return std::unexpected(*fault);
  return token;
}

Result<std::string> decode_join_request(std::string_view text) {
  const Result<Json> json = parse_json(trimmed(text).empty() ? "{}" : text);
  if (!json) return std::unexpected(json.error());
  ObjectReader object(*json, "");
  std::string model = name_or_empty(object, "model");
  if (std::optional<Failure> fault = object.finish()) return std::unexpected(*fault);
  return model;
}

std::string encode_new_token(const Token& token, std::string_view secret) {
  Json json = token_json(token);
  json["token"] = secret;
  return dump(json);
}

std::string encode_tokens(std::span<const Token> tokens) {
  Json list = Json::array();
  for (const Token& token : tokens) list.push_back(token_json(token));
  return dump({{"tokens", std::move(list)}});
}

std::string encode_sensor_secret(const SensorSecret& sensor) { return dump(secret_json(sensor)); }

std::string encode_enrolment(std::span<const SensorSecret> sensors, const std::vector<std::string>& notes) {
  Json json = {{"sensors", Json::array()}};
  for (const SensorSecret& sensor : sensors) json["sensors"].push_back(secret_json(sensor));
  if (!notes.empty()) json["notes"] = notes;
  return dump(json);
}

}  // namespace crowdcal
