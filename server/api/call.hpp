#pragma once

#include <exception>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "proto/api/problem.hpp"
#include "server/http/message.hpp"
#include "server/http/path_pattern.hpp"
#include "server/store/store.hpp"

namespace crowdcal {

class Scheduler;
class Traffic;
struct Pages;

// A request that has passed its route's checks.
struct Call {
  Store& store;
  Scheduler& scheduler;
  const http::Request& request;
  const http::PathPattern& pattern;
  Dialect dialect = Dialect::kNative;
  Pages* pages = nullptr;
  Traffic* traffic = nullptr;
  std::shared_ptr<const Token> token;  // Null on a route that needs none.
  std::shared_ptr<Campaign> campaign;  // Null on a route that names none, or may name a new one.
  std::string_view body;               // Inflated.
  http::Reply reply;                   // For a handler that returns AnswersLater.
  std::shared_ptr<void> claim;         // On its token's fair share.

  bool is_admin() const { return token->kind == TokenKind::kAdmin; }
  // The part of the path that stands for a name in the route's pattern.
  std::string argument(std::string_view name) const { return std::string(pattern.argument(request.path, name)); }
  // Absent if empty too, as a form sends a field left blank.
  std::optional<std::string> parameter(std::string_view name) const;
  // A misspelt filter must not pass for no filter.
  std::optional<ApiError> refuse_parameters_but(std::initializer_list<std::string_view> known) const;
};

// The handler has passed `reply` on, and must not touch the call again.
struct AnswersLater {};

using Answer = std::variant<http::Response, ApiError, AnswersLater>;

http::Response json_response(std::string body, int status = 200);
http::Response refusal(const ApiError& problem, Dialect dialect);

// Logs an exception, and words it for the client.
ApiError problem_from(const std::exception_ptr& error);
ApiError too_busy();
ApiError no_such_sensor(std::string_view name);
ApiError no_such_quantity(std::string_view name);

// A run's or token's number. Text that is none gives 0, which nothing has.
std::int64_t number_in(std::string_view text);

}  // namespace crowdcal
