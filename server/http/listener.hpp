#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "server/http/service.hpp"
#include "server/http/workers.hpp"

namespace crowdcal::http {

// Serves HTTP/1.1 on a thread of its own. The destructor stops accepting and lets requests in flight finish.
class Listener {
 public:
  // Port 0 takes any free one. Throws if the address cannot be bound.
  Listener(const std::string& host, std::uint16_t port, const Limits& limits, Service& service, Workers& workers);
  ~Listener();

  std::uint16_t port() const { return port_; }

 private:
  class Loop;

  std::unique_ptr<Loop> loop_;
  std::uint16_t port_;
};

}  // namespace crowdcal::http
