#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace crowdcal {

// Who is connected to whom through shared cells. Each vector has one entry for each party.
struct Links {
  std::vector<std::uint32_t> group;      // The lowest party that it is connected to.
  std::vector<std::optional<int>> hops;  // To the nearest reference; absent without a path.
  std::vector<std::size_t> rendezvous;   // The cells that it shares with another party.
};

// Cell i holds the distinct parties members[cell_start[i]] to members[cell_start[i + 1] - 1].
Links find_links(std::span<const std::uint32_t> cell_start, std::span<const std::uint32_t> members,
                 const std::vector<bool>& is_reference);

}  // namespace crowdcal
