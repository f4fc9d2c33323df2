#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace crowdcal::http {

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;             // HEAD arrives as GET; the transport leaves out the answer's body.
  std::vector<std::string> path;  // Decoded segments.
  Pairs query;                    // Decoded.
  Pairs headers;                  // Names in lower case.
  std::string body;

  // Empty if absent.
  std::string_view header(std::string_view lower_case_name) const;
  std::optional<std::string_view> parameter(std::string_view name) const;
};

// Appends the next part of a long body, and returns whether more follows. It runs on a worker, once the part before
// has been sent. If it throws, the connection is cut, so that the client cannot take the body for whole.
using Stream = std::function<bool(std::string& out)>;

struct Response {
  int status = 200;
  std::string_view content_type;  // A literal.
  std::string body;
  Pairs headers;
  Stream stream;  // Replaces `body`.
};

// To be called exactly once, from any thread.
using Reply = std::function<void(Response)>;

// Fills `path` and `query`. False if the target is not a valid URL.
[[nodiscard]] bool parse_target(std::string_view target, Request& request);

}  // namespace crowdcal::http
