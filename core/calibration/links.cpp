#include "core/calibration/links.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/support/groups.hpp"

namespace crowdcal {
namespace {

// Breadth first from the references. It is for long chains, where a sweep for each hop would cost too much.
void search_hops(std::span<const std::uint32_t> cell_start, std::span<const std::uint32_t> members, Links& links) {
  std::vector<std::vector<std::uint32_t>> cells_of(links.hops.size());
  for (std::uint32_t cell = 0; cell + 1 < cell_start.size(); ++cell) {
    for (std::uint32_t k = cell_start[cell]; k < cell_start[cell + 1]; ++k) cells_of[members[k]].push_back(cell);
  }
  std::vector<std::pair<std::uint32_t, int>> queue;
  for (std::uint32_t party = 0; party < links.hops.size(); ++party) {
    if (links.hops[party] == 0) {
      queue.emplace_back(party, 0);
    } else {
      links.hops[party].reset();
    }
  }
  std::vector<bool> crossed(cell_start.size());
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const auto [party, hops] = queue[next];
    for (const std::uint32_t cell : cells_of[party]) {
      if (crossed[cell]) continue;
      crossed[cell] = true;
      for (std::uint32_t k = cell_start[cell]; k < cell_start[cell + 1]; ++k) {
        if (links.hops[members[k]]) continue;
        links.hops[members[k]] = hops + 1;
        queue.emplace_back(members[k], hops + 1);
      }
    }
  }
}

}  // namespace

Links find_links(std::span<const std::uint32_t> cell_start, std::span<const std::uint32_t> members,
                 const std::vector<bool>& is_reference) {
  constexpr int kMostSweeps = 4;
  const std::size_t parties = is_reference.size();
  Links links{std::vector<std::uint32_t>(parties), std::vector<std::optional<int>>(parties),
              std::vector<std::size_t>(parties)};
  const auto members_of = [&](std::uint32_t cell) {
    return members.subspan(cell_start[cell], cell_start[cell + 1] - cell_start[cell]);
  };
  Groups groups(parties);
  for (std::uint32_t cell = 0; cell + 1 < cell_start.size(); ++cell) {
    if (members_of(cell).size() < 2) continue;
    groups.join_all(members_of(cell), std::identity{});
    for (const std::uint32_t party : members_of(cell)) ++links.rendezvous[party];
  }
  std::vector<bool> is_reachable(parties);  // By group.
  for (std::uint32_t party = 0; party < parties; ++party) {
    links.group[party] = groups.of(party);
    if (!is_reference[party]) continue;
    links.hops[party] = 0;
    is_reachable[links.group[party]] = true;
  }

  // One sweep over the cells for each hop. A crowd needs few, and they read memory in order.
  std::size_t left = 0;
  for (std::uint32_t party = 0; party < parties; ++party)
    left += is_reachable[links.group[party]] && !is_reference[party] ? 1 : 0;
  for (int hop = 0; hop < kMostSweeps; ++hop) {
    for (std::uint32_t cell = 0; cell + 1 < cell_start.size() && left > 0; ++cell) {
      if (std::ranges::none_of(members_of(cell), [&](std::uint32_t party) { return links.hops[party] == hop; }))
        continue;
      for (const std::uint32_t party : members_of(cell)) {
        if (links.hops[party]) continue;
        links.hops[party] = hop + 1;
        --left;
      }
    }
  }
  if (left > 0) search_hops(cell_start, members, links);
  return links;
}

}  // namespace crowdcal
