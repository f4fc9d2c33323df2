#pragma once

#include <algorithm>
#include <iterator>
#include <span>

namespace crowdcal {

// Calls `visit` with each longest span of consecutive items whose `key` is the same.
template <class Items, class Key, class Visitor>
void for_each_run(Items& items, Key key, Visitor visit) {
  for (auto first = items.begin(), last = first; first != items.end(); first = last) {
    const auto shared = key(*first);
    last = std::find_if(std::next(first), items.end(), [&](const auto& item) { return key(item) != shared; });
    visit(std::span(first, last));
  }
}

}  // namespace crowdcal
