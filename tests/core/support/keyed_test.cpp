#include "core/support/keyed.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/support/random.hpp"

namespace crowdcal {
namespace {

TEST(Keyed, SortsAsAStableSortDoes) {
  Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const std::uint64_t mask = random.bits() & random.bits() & (trial % 2 == 0 ? random.bits() : 0x8000'0100'0000'0003);
    std::vector<Keyed> items(random.below(600));
    for (std::size_t index = 0; index < items.size(); ++index) items[index] = {random.bits() & mask, index};
    std::vector<Keyed> expected = items;
    std::ranges::stable_sort(expected, {}, &Keyed::key);
    sort_by_key(items);
    EXPECT_TRUE(std::ranges::equal(items, expected, {}, &Keyed::index, &Keyed::index)) << trial;
  }
}

}  // namespace
}  // namespace crowdcal
