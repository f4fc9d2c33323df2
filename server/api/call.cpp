#include "server/api/call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "proto/text/text.hpp"
#include "server/log.hpp"

namespace crowdcal {

std::optional<std::string> Call::parameter(std::string_view name) const {
  const std::string_view value = request.parameter(name).value_or("");
  return value.empty() ? std::nullopt : std::optional<std::string>(value);
}

std::optional<ApiError> Call::refuse_parameters_but(std::initializer_list<std::string_view> known) const {
  for (const auto& [name, value] : request.query) {
    if (name.empty()) continue;
    if (std::ranges::find(known, name) == known.end()) {
      return ApiError{
          400, fmt::format("Unknown parameter {}. This route takes {}.", in_quotes(name), fmt::join(known, ", "))};
    }
    if (request.parameter(name) != value) return ApiError{400, fmt::format("Give {} only once.", in_quotes(name))};
  }
  return std::nullopt;
}

http::Response json_response(std::string body, int status) {
  return {.status = status,
          .content_type = "application/json",
          .body = std::move(body),
          .headers = {{"Cache-Control", "no-store"}}};
}

http::Response refusal(const ApiError& problem, Dialect dialect) {
  http::Response response = json_response(encode_problem(problem, dialect), problem.status);
  if (dialect == Dialect::kNative) response.content_type = "application/problem+json";
  if (problem.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (problem.status == 503) response.headers.emplace_back("Retry-After", std::to_string(problem.retry_after_s));
  return response;
}

ApiError problem_from(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const StoreError& failure) {
    log_error(fmt::format("the database failed: {}", failure.what()));
    return {503, fmt::format("The database failed: {}. Nothing was changed; try again later.", failure.what())};
  } catch (const std::bad_alloc&) {
    log_error("a request ran out of memory");
    return {503, "The server is short of memory. Try again shortly, or send less at once."};
  } catch (const std::exception& failure) {
    log_error(fmt::format("a request failed: {}", failure.what()));
    return {500, "The server failed. Its log says why."};
  }
}

ApiError too_busy() { return {503, "The server is busy. Nothing was changed; try again shortly."}; }

ApiError no_such_sensor(std::string_view name) {
  return {404, fmt::format("The campaign has no sensor {}.", in_quotes(name))};
}

ApiError no_such_quantity(std::string_view name) {
  return {404, fmt::format("The campaign has no quantity {}. Its settings name them.", in_quotes(name))};
}

std::int64_t number_in(std::string_view text) {
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(std::to_address(text.begin()), end, number).ptr == end ? number : 0;
}

}  // namespace crowdcal
