#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/field/bumps.hpp"
#include "core/scene/scenes.hpp"

namespace crowdcal {

// The value of every atom in each of some cells.
struct AtomTable {
  static constexpr std::uint32_t kNoRow = UINT32_MAX;

  std::size_t atoms = 0;
  std::vector<double> values;

  std::span<const double> row(std::uint32_t index) const { return {values.data() + index * atoms, atoms}; }
};

constexpr bool needs_dictionary(Method method) { return method == Method::kSpinCal || method == Method::kSpainCal; }

// A dictionary laid over the cells. A cell takes the mean of the dictionary's rows in it, or if it holds none, the
// nearest row within `distance_m` of its centre.
class Atlas {
 public:
  // The settings' own dictionary, or else the built-in one, whose area takes a pass over the readings to find.
  Atlas(const ReadingSource& source, std::span<const Sensor> sensors, const QuantitySettings& settings,
        const RunOptions& options);

  // The cell's row of table(), which is added when first asked for, or kNoRow if the dictionary does not reach it.
  std::uint32_t row_of(const Places& places, Places::Id place);
  const AtomTable& table() const { return table_; }
  // A point in each cell for which the dictionary has values.
  std::vector<Position> extent() const;

 private:
  std::vector<std::uint32_t> rows_for(const Places& places, Places::Id place) const;

  std::shared_ptr<const Dictionary> dictionary_;
  std::optional<Bumps> bumps_;
  Grid grid_;
  Grid search_grid_;  // Twice as coarse, so that keys_around() reaches a whole `distance_m`.
  Grid disc_grid_;    // Discs whose centres share one of its small cells share a row.
  std::unordered_map<Grid::Key, std::vector<std::uint32_t>> rows_by_key_;
  std::unordered_map<Grid::Key, std::uint32_t> grid_rows_;
  std::unordered_map<Grid::Key, std::uint32_t> disc_rows_;
  AtomTable table_;
};

}  // namespace crowdcal
