#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace crowdcal {

struct Keyed {
  std::uint64_t key = 0;
  std::size_t index = 0;
};

// Stable. It takes one pass for each byte in which the keys differ, which for the cells of a town is two to four.
void sort_by_key(std::vector<Keyed>& items);

}  // namespace crowdcal
