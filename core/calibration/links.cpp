#include "core/calibration/links.hpp"

namespace crowdcal {

Links find_links(std::span<const std::uint32_t> cell_start, std::span<const std::uint32_t> members,
                 const std::vector<bool>& is_reference) {
  const std::size_t parties = is_reference.size();
  const std::size_t cells = cell_start.size() - 1;
  std::vector<std::vector<std::uint32_t>> cells_of(parties);
  for (std::uint32_t cell = 0; cell < cells; ++cell) {
    if (cell_start[cell + 1] - cell_start[cell] < 2) continue;
    for (std::uint32_t k = cell_start[cell]; k < cell_start[cell + 1]; ++k) cells_of[members[k]].push_back(cell);
  }

  // Breadth first from `queue`. reach(from, to) says whether `to` is new.
  const auto spread = [&](std::vector<std::uint32_t> queue, std::vector<bool>& crossed, auto reach) {
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const std::uint32_t from = queue[next];
      for (const std::uint32_t cell : cells_of[from]) {
        if (crossed[cell]) continue;
        crossed[cell] = true;
        for (std::uint32_t k = cell_start[cell]; k < cell_start[cell + 1]; ++k) {
          if (reach(from, members[k])) queue.push_back(members[k]);
        }
      }
    }
  };

  Links links{std::vector<std::uint32_t>(parties, parties), std::vector<std::optional<int>>(parties), {}};
  std::vector<std::uint32_t> references;
  std::vector<bool> crossed(cells);
  for (std::uint32_t party = 0; party < parties; ++party) {
    links.rendezvous.push_back(cells_of[party].size());
    if (is_reference[party]) {
      references.push_back(party);
      links.hops[party] = 0;
    }
    if (links.group[party] < parties) continue;
    links.group[party] = party;
    spread({party}, crossed, [&](std::uint32_t /*from*/, std::uint32_t to) {
      if (links.group[to] < parties) return false;
      links.group[to] = party;
      return true;
    });
  }
  crossed.assign(cells, false);
  spread(references, crossed, [&](std::uint32_t from, std::uint32_t to) {
    if (links.hops[to]) return false;
    links.hops[to] = *links.hops[from] + 1;
    return true;
  });
  return links;
}

}  // namespace crowdcal
