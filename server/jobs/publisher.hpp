#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <thread>

#include "server/store/store.hpp"

namespace crowdcal {

// Publishes each campaign's days in the background, as their delay runs out. A day is frozen once it is out, so it
// waits for a calibration that is fresh: one that has just been made, or that nothing has changed since.
class Publisher {
 public:
  explicit Publisher(Store& store);

 private:
  // What a campaign was like when it was last looked at.
  struct Seen {
    std::optional<std::int64_t> run;
    std::int64_t minute = 0;
    std::int64_t due_before = 0;  // A day.
  };

  void work(const std::stop_token& stop);
  void publish_if_due(Campaign& campaign, Seen& seen, const std::stop_token& stop);

  Store& store_;
  std::jthread thread_;
};

}  // namespace crowdcal
