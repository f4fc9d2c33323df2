#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "server/api/routes.hpp"

namespace crowdcal {

// The tokens that come from the server's configuration.
struct OperatorTokens {
  std::string_view admin;
  std::string_view metrics;  // Empty for none.
};

// Decides who is calling, and whether they may.
class Gate {
 public:
  Gate(Store& store, const OperatorTokens& tokens);

  // Fills in the call's token and campaign, or says why it may not go on.
  std::optional<ApiError> check(const Route& route, Call& call) const;

 private:
  std::shared_ptr<const Token> identify(const Route& route, const http::Request& request) const;
  std::shared_ptr<const Token> token_for(std::string_view secret) const;
  std::optional<ApiError> find_campaign(const Route& route, Call& call) const;

  Store& store_;
  Digest admin_digest_;
  std::optional<Digest> metrics_digest_;
  std::shared_ptr<const Token> admin_;
};

}  // namespace crowdcal
