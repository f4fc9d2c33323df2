#include "core/calibration/links.hpp"

#include <algorithm>
#include <numeric>

namespace crowdcal {

Links find_links(std::span<const std::uint32_t> cell_start, std::span<const std::uint32_t> members,
                 const std::vector<bool>& is_reference) {
  const std::size_t parties = is_reference.size();
  Links links{std::vector<std::uint32_t>(parties), std::vector<std::optional<int>>(parties),
              std::vector<std::size_t>(parties)};
  std::iota(links.group.begin(), links.group.end(), 0);
  const auto root = [&](std::uint32_t party) {
    while (links.group[party] != party) party = links.group[party] = links.group[links.group[party]];
    return party;
  };
  const auto members_of = [&](std::uint32_t cell) {
    return members.subspan(cell_start[cell], cell_start[cell + 1] - cell_start[cell]);
  };
  std::vector<std::uint32_t> uncrossed;
  for (std::uint32_t cell = 0; cell + 1 < cell_start.size(); ++cell) {
    const std::span<const std::uint32_t> present = members_of(cell);
    if (present.size() < 2) continue;
    uncrossed.push_back(cell);
    for (const std::uint32_t party : present) {
      ++links.rendezvous[party];
      if (links.group[party] == links.group[present[0]]) continue;
      const auto [low, high] = std::minmax({root(party), root(present[0])});
      links.group[high] = low;
    }
  }
  std::vector<bool> is_reachable(parties);  // By group.
  for (std::uint32_t party = 0; party < parties; ++party) {
    links.group[party] = root(party);
    if (!is_reference[party]) continue;
    links.hops[party] = 0;
    is_reachable[links.group[party]] = true;
  }

  // One sweep over the cells for each hop. A crowd needs few, and they read memory in order.

  std::size_t left = 0;
  for (std::uint32_t party = 0; party < parties; ++party)
    left += is_reachable[links.group[party]] && !is_reference[party] ? 1 : 0;
  for (int hop = 0; left > 0; ++hop) {
    std::erase_if(uncrossed, [&](std::uint32_t cell) {
      if (left == 0 ||
          std::ranges::none_of(members_of(cell), [&](std::uint32_t party) { return links.hops[party] == hop; }))
        return false;
      for (const std::uint32_t party : members_of(cell)) {
        if (links.hops[party]) continue;
        links.hops[party] = hop + 1;
        --left;
      }
      return true;
    });
  }
  return links;
}

}  // namespace crowdcal
