#pragma once

#include <optional>
#include <span>

#include "core/field/atlas.hpp"
#include "core/field/pursuit.hpp"

namespace crowdcal {

struct SensedCell {
  std::uint32_t row = 0;  // Of the atom table.
  double value = 0;
};

// A code that is fit to predict the cells that nobody visited. It leaves out atoms of which the visits saw only a
// tail, going by each atom's greatest magnitude in `peaks`. Without `atoms`, held-out cells choose their number.
Code code_for_filling(const AtomTable& table, std::span<const double> peaks, std::span<const SensedCell> cells,
                      std::optional<int> atoms);

}  // namespace crowdcal
