#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "server/api/routes.hpp"
#include "server/http/workers.hpp"

namespace crowdcal {

// Keeps one sensor's token from taking the memory, workers and connections that all share. For the I/O thread only.
class FairShares {
 public:
  // What a request takes of its token's share, until the last copy is gone. It may end on any thread.
  using Claim = std::shared_ptr<void>;

  // Absent if the token has too much under way. The operator's own tokens have no limit.
  std::optional<Claim> claim(const Route& route, const Call& call);

 private:
  using Bytes = std::shared_ptr<std::atomic<std::size_t>>;

  std::unordered_map<std::int64_t, Bytes> claimed_by_token_;
  Bytes claimed_by_exports_ = std::make_shared<Bytes::element_type>();
};

// Each volunteer's token has a lane of its own, and all callers without a token share one.
http::Workers::Lane lane_of(const Call& call);

}  // namespace crowdcal
