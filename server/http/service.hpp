#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string_view>
#include <variant>

#include "server/http/message.hpp"

namespace crowdcal::http {

struct Limits {
  std::size_t connections = 20'000;  // At the limit, those that have been silent longest make room.
  std::size_t header_bytes = 16 << 10;
  std::size_t header_fields = 100;
  std::size_t bodies_in_memory_bytes = 256 << 20;   // Beyond it, the largest are refused.
  std::size_t answers_in_memory_bytes = 256 << 20;  // Beyond it, the slowest readers are cut off.
  // Longer than the two minutes for which proxies keep a connection, so that they are the side that closes.
  std::chrono::milliseconds idle = std::chrono::seconds(130);
  std::chrono::milliseconds header = std::chrono::seconds(20);  // From its first byte.
  std::chrono::milliseconds stall = std::chrono::seconds(60);   // For each 16 KiB of a body, either way.
  std::chrono::milliseconds drain = std::chrono::seconds(8);    // For requests in flight at shutdown.
};

// The decision to read a request's body and serve it.
struct Admission {
  std::size_t body_limit = 0;
  std::function<void(Reply)> serve;  // Called once the body is in the request.
  bool is_trusted = false;           // Its body keeps its room at the cost of the others'.
};

// What the transport serves. It is called on the I/O thread, and must neither block nor throw.
class Service {
 public:
  virtual ~Service() = default;

  // Judges a request by its header. The request stays in place until it has been answered.
  virtual std::variant<Admission, Response> admit(const Request& request) = 0;
  // Words a refusal that the transport has decided on. The request may be incomplete.
  virtual Response refuse(const Request& request, int status, std::string_view detail) = 0;
  // Header lines for every answer, each ending in CRLF.
  virtual std::string_view common_headers() const = 0;
};

}  // namespace crowdcal::http
