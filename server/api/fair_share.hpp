#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "server/api/routes.hpp"

namespace crowdcal {

// Keeps one sensor's token from taking the memory, workers and connections that all share. For the I/O thread only.
class FairShares {
 public:
  // What a request takes of its token's share, until the last copy is gone. It may end on any thread.
  using Claim = std::shared_ptr<void>;

  // Absent if the token has too much under way. The operator's own tokens have no limit.
  std::optional<Claim> claim(const Route& route, const Call& call);

 private:
  std::unordered_map<std::int64_t, std::shared_ptr<std::atomic<std::size_t>>> claimed_by_token_;
};

}  // namespace crowdcal
