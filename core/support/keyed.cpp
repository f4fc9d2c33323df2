#include "core/support/keyed.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace crowdcal {

void sort_by_key(std::vector<Keyed>& items) {
  constexpr std::size_t kLeastForRadix = 100;
  if (items.size() < kLeastForRadix) {
    std::ranges::stable_sort(items, {}, &Keyed::key);
    return;
  }
  std::uint64_t differing = 0;
  for (const Keyed& item : items) differing |= item.key ^ items[0].key;
  std::vector<Keyed> sorted(items.size());
  for (int shift = 0; shift < 64; shift += 8) {
    const auto digit = [shift](std::uint64_t key) { return key >> shift & 0xff; };
    if (digit(differing) == 0) continue;
    std::array<std::size_t, 256> next{};
    for (const Keyed& item : items) ++next[digit(item.key)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (const Keyed& item : items) sorted[next[digit(item.key)]++] = item;
    items.swap(sorted);
  }
}

}  // namespace crowdcal
