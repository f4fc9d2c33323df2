#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <string>

#include "core/scene/meetings.hpp"
#include "server/store/guarded.hpp"

namespace crowdcal {

// What earlier runs have binned, in memory, for as many quantities as fit. The least recently used go first.
class Checkpoints {
 public:
  struct Key {
    std::int64_t campaign_id = 0;
    std::string quantity;

    bool operator==(const Key&) const = default;
  };

  // Empty unless it was kept after the campaign's latest erasure.
  Checkpoint take(const Key& key, std::int64_t erasures);
  void keep(Key key, std::int64_t erasures, Checkpoint checkpoint);
  void drop_if(const std::function<bool(std::int64_t campaign_id)>& is_gone);

 private:
  struct Entry {
    Key key;
    std::int64_t erasures = 0;
    Checkpoint checkpoint;
  };

  Guarded<std::list<Entry>> entries_;
};

}  // namespace crowdcal
