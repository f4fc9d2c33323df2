#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace crowdcal {

// At `most` so many of the items, evenly spread.
template <class T>
std::vector<T> even_choice(std::span<const T> items, std::size_t most) {
  std::vector<T> chosen(std::min(items.size(), most));
  for (std::size_t pick = 0; pick < chosen.size(); ++pick) chosen[pick] = items[pick * items.size() / chosen.size()];
  return chosen;
}

}  // namespace crowdcal
