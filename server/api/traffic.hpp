#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "server/store/guarded.hpp"

namespace crowdcal {

struct Route;

// Counts and logs answers. It knows a request only by its route, so nothing that a client wrote can get in.
class Traffic {
 public:
  using Clock = std::chrono::steady_clock;

  // The route is null if none matched. `took` is from the end of the request to the start of the answer.
  void note(const Route* route, int status, Clock::duration took = {});
  // In Prometheus's text format.
  void append_metrics(std::string& out);

 private:
  static constexpr std::array kBoundsS = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0};

  struct Tally {
    std::map<int, std::uint64_t> by_status;
    std::array<std::uint64_t, kBoundsS.size() + 1> by_duration{};
    double seconds = 0;
  };

  Guarded<std::map<const Route*, Tally>> tallies_;
};

// The lines that come before a metric's samples.
void append_metric_head(std::string& out, std::string_view name, std::string_view type, std::string_view help);

}  // namespace crowdcal
