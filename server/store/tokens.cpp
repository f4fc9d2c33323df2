#include "server/store/tokens.hpp"

#include "proto/text/time.hpp"
#include "server/store/columns.hpp"

namespace crowdcal {
namespace {

// Every token, or one campaign's.
Query select_tokens(Database& db, std::optional<std::int64_t> campaign_id) {
  return db.query(
      "SELECT token.id, token.campaign_id, kind, sensor.name, label, grants, uses_left, created_ms, expires_ms, hash "
      "FROM token LEFT JOIN sensor ON sensor.id = sensor_id WHERE ?1 IS NULL OR token.campaign_id = ?1 ORDER BY 1",
      campaign_id);
}

Token token_at(const Query& row) {
  return {.id = row.integer(0),
          .campaign_id = row.integer(1),
          .kind = enum_at<TokenKind>(row, 2),
          .sensor = row.text(3),
          .label = row.text(4),
          .references = lines_at(row, 5),
          .uses_left = row.optional_integer(6),
          .created_ms = row.integer(7),
          .expires_ms = row.integer(8)};
}

Digest digest_at(const Query& row, int column) {
  Digest digest{};
  row.bytes(column).copy(digest.data(), digest.size());
  return digest;
}

std::vector<Digest> digests_in(Query rows) {
  std::vector<Digest> digests;
  while (rows.step()) digests.push_back(digest_at(rows, 0));
  return digests;
}

void deactivate(Store& store, const std::vector<Digest>& digests) {
  for (const Digest& digest : digests) store.tokens().lock()->erase(digest);
}

}  // namespace

NewToken::NewToken(Token rights) : token(std::move(rights)), secret(new_secret()) {
  token.created_ms = wall_clock_ms();
}

std::shared_ptr<const Token> find_token(Store& store, const Digest& digest) {
  const auto tokens = store.tokens().lock();
  const auto found = tokens->find(digest);
  return found != tokens->end() && wall_clock_ms() < found->second->expires_ms ? found->second : nullptr;
}

std::vector<Token> list_tokens(Store& store, const Campaign& campaign) {
  std::vector<Token> tokens;
  store.read([&](Database& db) {
    for (Query row = select_tokens(db, campaign.id); row.step();) tokens.push_back(token_at(row));
  });
  return tokens;
}

NewToken issue_token(Store& store, Token rights) {
  NewToken made(std::move(rights));
  store.writer().write([&](Database& db) { insert_token(db, made, {}); }, [&] { activate_token(store, made); });
  return made;
}

bool revoke_token(Store& store, const Campaign& campaign, std::int64_t id) {
  std::vector<Digest> revoked;
  const auto apply = [&](Database& db) {
    revoked =
        digests_in(db.query("DELETE FROM token WHERE campaign_id = ? AND id = ? RETURNING hash", campaign.id, id));
  };
  store.writer().write(apply, [&] { deactivate(store, revoked); });
  return !revoked.empty();
}

std::string revoke_sensor_tokens(Store& store, const Campaign& campaign, const CampaignSnapshot::Entry& sensor,
                                 bool replace) {
  NewToken made(sensor_token(campaign, sensor.sensor->name));
  std::vector<Digest> revoked;
  const auto apply = [&](Database& db) {
    revoked = digests_in(db.query("DELETE FROM token WHERE sensor_id = ? RETURNING hash", sensor.id));
    if (replace) insert_token(db, made, sensor.id);
  };
  store.writer().write(apply, [&] {
    deactivate(store, revoked);
    if (replace) activate_token(store, made);
  });
  return replace ? made.secret : "";
}

Token sensor_token(const Campaign& campaign, const std::string& sensor) {
  return {.campaign_id = campaign.id, .kind = TokenKind::kSensor, .sensor = sensor};
}

void insert_token(Database& db, NewToken& made, std::optional<std::int64_t> sensor_id) {
  const Token& token = made.token;
  const Digest digest = digest_of(made.secret);
  db.execute(
      "INSERT INTO token (campaign_id, sensor_id, hash, kind, label, grants, uses_left, created_ms, expires_ms) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      token.campaign_id, sensor_id, Blob{{digest.data(), digest.size()}}, name_of(token.kind), token.label,
      as_lines(token.references), token.uses_left, token.created_ms, token.expires_ms);
  made.token.id = db.last_id();
}

void activate_token(Store& store, const NewToken& made) {
  store.tokens().lock()->emplace(digest_of(made.secret), std::make_shared<Token>(made.token));
}

TokenIndex load_tokens(Database& db) {
  TokenIndex index;
  for (Query row = select_tokens(db, {}); row.step();) {
    index.emplace(digest_at(row, 9), std::make_shared<Token>(token_at(row)));
  }
  return index;
}

}  // namespace crowdcal
