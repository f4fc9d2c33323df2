#include "server/api/api.hpp"

#include <fmt/format.h>

#include "proto/gzip.hpp"
#include "proto/text/text.hpp"
#include "server/log.hpp"

namespace crowdcal {
namespace {

// Decoding this much costs less than the trip to a worker and back.
constexpr std::size_t kQuickBodyBytes = 8 << 10;

http::Response preflight() {
  return {
      .status = 204,
      .headers = {{"Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS"},
                  {"Access-Control-Allow-Headers", "Authorization, Content-Type, Content-Encoding, If-None-Match, *"},
                  {"Access-Control-Max-Age", "86400"}}};
}

bool is_compressed(const http::Request& request) {
  const bool says_so = same_but_for_case(request.header("content-encoding"), "gzip");
  return is_gzip(request.body) || (says_so && !request.body.empty());
}

std::optional<ApiError> check_encoding(const http::Request& request) {
  const std::string_view encoding = request.header("content-encoding");
  if (encoding.empty() || same_but_for_case(encoding, "gzip") || same_but_for_case(encoding, "identity")) return {};
  return ApiError{415,
                  fmt::format("The Content-Encoding {} is not supported. Use gzip, or none.", in_quotes(encoding))};
}

Answer answer_to(const Route& route, Call& call) try {
  call.body = call.request.body;
  if (!is_compressed(call.request)) return route.handle(call);
  const Result<std::string, DecodeFailure> inflated = gunzip(call.body, route.body_limit);
  if (!inflated) return ApiError{inflated.error().too_large ? 413 : 400, inflated.error().message};
  call.body = *inflated;
  return route.handle(call);
} catch (const std::exception&) {
  return problem_from(std::current_exception());
}

// By then the status has gone out, so the log is the only place for the cause. In case a proxy hides the broken
// connection, the body also gets a last line that is neither CSV nor JSON.
http::Stream logging_failure(http::Stream stream, FairShares::Claim claim) {
  return
      [stream = std::move(stream), claim = std::move(claim), failure = std::exception_ptr()](std::string& out) mutable {
        if (failure) std::rethrow_exception(failure);
        try {
          return stream(out);
        } catch (const std::exception& error) {
          log_error(fmt::format("a download was cut off: {}", error.what()));
          failure = std::current_exception();
          out = "\"This download is incomplete. The server's log says why.\n";
          return true;
        }
      };
}

void handle(const Route& route, Call& call) {
  Answer answer = answer_to(route, call);
  if (const auto* problem = std::get_if<ApiError>(&answer)) return call.reply(refusal(*problem, route.dialect));
  if (auto* response = std::get_if<http::Response>(&answer)) {
    if (response->stream) response->stream = logging_failure(std::move(response->stream), call.claim);
    call.reply(std::move(*response));
  }
}

}  // namespace

Api::Api(Store& store, Scheduler& scheduler, Pages& pages, http::Workers& workers, const OperatorTokens& tokens,
         std::size_t most_waiting)
    : store_(store),
      scheduler_(scheduler),
      pages_(pages),
      workers_(workers),
      gate_(store, tokens),
      most_waiting_(most_waiting) {
  for (const Route& route : routes()) entries_.push_back({route, http::PathPattern(route.path)});
}

std::variant<http::Admission, http::Response> Api::admit(const http::Request& request) {
  if (request.method == "OPTIONS") return counted(nullptr, preflight());
  const Entry* entry = find(request);
  if (entry == nullptr) return counted(nullptr, no_route(request));
  const Route& route = entry->route;
  Call call{store_, scheduler_, request, entry->pattern, route.dialect, &pages_, &traffic_};
  std::optional<ApiError> problem = gate_.check(route, call);
  if (!problem) problem = check_encoding(request);
  std::optional<FairShares::Claim> claim = problem ? FairShares::Claim() : shares_.claim(route, call);
  if (!claim)
    problem = ApiError{503, "This token has too much under way, or too many sensors are exporting. Try again shortly."};
  if (problem) return counted(&route, refusal(*problem, route.dialect));
  call.claim = claim.value_or(nullptr);
  // Or anybody could fill the room for bodies.
  const std::size_t body_limit = route.callers == kAnybody ? 0 : route.body_limit;
  const bool is_trusted = !lane_of(call);
  auto serve = [this, &route, call = std::move(call)](http::Reply reply) mutable {
    call.reply = [this, &route, began = Traffic::Clock::now(), reply = std::move(reply)](http::Response response) {
      traffic_.note(&route, response.status, Traffic::Clock::now() - began);
      reply(std::move(response));
    };
    dispatch(route, std::move(call));
  };
  return http::Admission{body_limit, std::move(serve), is_trusted};
}

http::Response Api::counted(const Route* route, http::Response response) {
  traffic_.note(route, response.status);
  return response;
}

void Api::dispatch(const Route& route, Call call) {
  // A body can take minutes, and its token may have been revoked meanwhile.
  if (const auto problem = call.request.body.empty() ? std::nullopt : gate_.check(route, call))
    return call.reply(refusal(*problem, route.dialect));
  if (route.is_quick && call.request.body.size() <= kQuickBodyBytes && !is_compressed(call.request)) {
    return handle(route, call);
  }
  const http::Workers::Lane lane = lane_of(call);
  // Metrics are wanted most when the server is overloaded.
  if (workers_.waiting(lane) > most_waiting_ && !route.takes_metrics_token)
    return call.reply(refusal(too_busy(), route.dialect));
  workers_.post([&route, call = std::move(call)]() mutable { handle(route, call); }, lane);
}

http::Response Api::refuse(const http::Request& request, int status, std::string_view detail) {
  const Entry* entry = find(request);
  traffic_.note(entry != nullptr ? &entry->route : nullptr, status);
  return refusal({status, std::string(detail)}, entry != nullptr ? entry->route.dialect : Dialect::kNative);
}

// Any origin may call, since rights come from a token alone, and a browser never adds one by itself.
std::string_view Api::common_headers() const {
  return "Access-Control-Allow-Origin: *\r\n"
         "Access-Control-Expose-Headers: ETag, Retry-After, Location\r\n"
         "X-Content-Type-Options: nosniff\r\n";
}

const Api::Entry* Api::find(const http::Request& request) const {
  for (const Entry& entry : entries_) {
    if (entry.route.method == request.method && entry.pattern.matches(request.path)) return &entry;
  }
  return nullptr;
}

http::Response Api::no_route(const http::Request& request) const {
  std::string allowed;
  for (const Entry& entry : entries_) {
    if (entry.pattern.matches(request.path)) allowed.append(entry.route.method).append(", ");
  }
  if (allowed.empty()) return refusal({404, "There is no such route."}, Dialect::kNative);
  allowed += "OPTIONS";
  http::Response response = refusal({405, fmt::format("This path takes {}.", allowed)}, Dialect::kNative);
  response.headers.emplace_back("Allow", allowed);
  return response;
}

}  // namespace crowdcal
