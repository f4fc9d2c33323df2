#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace crowdcal {

// Parties that start apart and are joined: union-find. A group goes by its lowest party.
class Groups {
 public:
  explicit Groups(std::size_t parties) : parent_(parties) { std::ranges::iota(parent_, 0); }

  std::uint32_t of(std::uint32_t party) {
    while (parent_[party] != party) party = parent_[party] = parent_[parent_[party]];
    return party;
  }

  void join(std::uint32_t a, std::uint32_t b) {
    if (parent_[a] == parent_[b]) return;
    const auto [low, high] = std::minmax({of(a), of(b)});
    parent_[high] = low;
  }

  // `party_of` gives each member's party.
  template <class Members, class PartyOf>
  void join_all(const Members& members, PartyOf party_of) {
    for (const auto& member : members) join(party_of(member), party_of(members[0]));
  }
  template <class Members, class PartyOf>
  bool are_joined(const Members& members, PartyOf party_of) {
    const std::uint32_t first = of(party_of(members[0]));
    return std::ranges::all_of(members, [&](const auto& member) { return of(party_of(member)) == first; });
  }

 private:
  std::vector<std::uint32_t> parent_;
};

}  // namespace crowdcal
