#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "proto/json_fwd.hpp"

namespace crowdcal {

struct Received {
  int status = 0;                              // 0 if the connection ended first.
  std::map<std::string, std::string> headers;  // Names in lower case.
  std::string body;
  bool is_whole = false;

  Json json() const;
};

// A bare connection to loopback, for tests that decide each byte that is sent. No wait lasts over 20 seconds.
class Link {
 public:
  explicit Link(std::uint16_t port);
  Link(const Link&) = delete;
  ~Link();

  bool is_connected() const { return is_connected_; }
  void send(std::string_view bytes) const;
  Received receive_head();
  void receive_body(Received& received);
  Received receive();
  Received exchange(std::string_view request);
  // Waits for the server to close without sending more.
  bool ends();

 private:
  bool fill();
  std::string take_line();
  bool take(std::size_t count, std::string& out);

  int socket_;
  bool is_connected_ = false;
  bool has_ended_ = false;
  std::string buffer_;
};

// `headers` are whole lines.
std::string request_text(std::string_view method, std::string_view target, std::string_view body = "",
                         std::string_view headers = "");

}  // namespace crowdcal
