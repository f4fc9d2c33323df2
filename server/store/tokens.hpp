#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/store/store.hpp"

namespace crowdcal {

struct NewToken {
  explicit NewToken(Token rights);

  Token token;
  std::string secret;
};

// Null for a secret that is unknown, revoked or expired.
std::shared_ptr<const Token> find_token(Store& store, const Digest& digest);
std::vector<Token> list_tokens(Store& store, const Campaign& campaign);
// A gateway token or a join code.
NewToken issue_token(Store& store, Token rights);
// Returns whether the campaign had that token.
bool revoke_token(Store& store, const Campaign& campaign, std::int64_t id);
// Revokes all of a sensor's tokens. With `replace` it gets a new one in the same commit, whose secret is returned.
std::string revoke_sensor_tokens(Store& store, const Campaign& campaign, const CampaignSnapshot::Entry& sensor,
                                 bool replace);

Token sensor_token(const Campaign& campaign, const std::string& sensor);
// Sets the token's id. Activate it once the transaction is committed.
void insert_token(Database& db, NewToken& made, std::optional<std::int64_t> sensor_id);
void activate_token(Store& store, const NewToken& made);
TokenIndex load_tokens(Database& db);

}  // namespace crowdcal
