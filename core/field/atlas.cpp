#include "core/field/atlas.hpp"

#include <algorithm>

namespace crowdcal {
namespace {

// The centres of the visited cells, evenly thinned if they are many.
std::vector<Position> sample_visits(const ReadingSource& source, std::span<const Sensor> sensors,
                                    const QuantitySettings& settings, const RunOptions& options) {
  constexpr std::size_t kMost = 1 << 16;
  std::vector<Position> sample;
  std::size_t seen = 0;
  std::size_t stride = 1;
  for_each_scene(source, sensors, settings, {options.threads, options.stop}, [&](const Scene& scene) {
    for (const Scene::Cell& cell : scene.cells) {
      if (seen++ % stride == 0) sample.push_back(scene.places.centre(cell.place));
      if (sample.size() < kMost) continue;
      for (std::size_t k = 0; k < kMost / 2; ++k) sample[k] = sample[2 * k];
      sample.resize(kMost / 2);
      stride *= 2;
    }
  });
  return sample;
}

}  // namespace

Atlas::Atlas(const ReadingSource& source, std::span<const Sensor> sensors, const QuantitySettings& settings,
             const RunOptions& options)
    : dictionary_(settings.dictionary),
      grid_(settings.distance_m),
      search_grid_(2 * settings.distance_m),
      disc_grid_(settings.distance_m / 4) {
  if (dictionary_ == nullptr) {
    table_.atoms = bumps_.emplace(sample_visits(source, sensors, settings, options), settings.distance_m).size();
    return;
  }
  table_.atoms = dictionary_->atom_names.size();
  for (std::uint32_t row = 0; row < dictionary_->positions.size(); ++row) {
    rows_by_key_[search_grid_.key(dictionary_->positions[row])].push_back(row);
  }
}

std::vector<std::uint32_t> Atlas::rows_for(const Places& places, Places::Id place) const {
  const Position centre = places.centre(place);
  std::vector<std::uint32_t> inside;
  std::pair nearest{grid_.diameter_m(), AtomTable::kNoRow};
  for (const Grid::Key key : search_grid_.keys_around(centre)) {
    const auto rows = rows_by_key_.find(key);
    if (rows == rows_by_key_.end()) continue;
    for (const std::uint32_t row : rows->second) {
      const Position position = dictionary_->positions[row];
      const double apart_m = distance_m(centre, position);
      if (Places::is_disc(place) ? apart_m <= grid_.diameter_m() / 2 : grid_.key(position) == place) {
        inside.push_back(row);
      }
      nearest = std::min(nearest, {apart_m, row});
    }
  }
  if (inside.empty() && nearest.second != AtomTable::kNoRow) inside.push_back(nearest.second);
  return inside;
}

std::uint32_t Atlas::row_of(const Places& places, Places::Id place) {
  const auto [entry, is_new] = Places::is_disc(place)
                                   ? disc_rows_.try_emplace(disc_grid_.key(places.centre(place)), AtomTable::kNoRow)
                                   : grid_rows_.try_emplace(place, AtomTable::kNoRow);
  if (!is_new) return entry->second;
  const std::size_t first = table_.values.size();
  if (bumps_) {
    bumps_->append_values(places.centre(place), table_.values);
  } else {
    const std::vector<std::uint32_t> rows = rows_for(places, place);
    if (rows.empty()) return AtomTable::kNoRow;
    table_.values.resize(first + table_.atoms);
    for (const std::uint32_t row : rows) {
      for (std::size_t atom = 0; atom < table_.atoms; ++atom) {
        table_.values[first + atom] +=
            dictionary_->values[row * table_.atoms + atom] / static_cast<double>(rows.size());
      }
    }
  }
  return entry->second = first / table_.atoms;
}

std::vector<Position> Atlas::extent() const {
  constexpr std::size_t kMostBuiltIn = 40'000;
  return bumps_ ? bumps_->lattice(kMostBuiltIn) : dictionary_->positions;
}

}  // namespace crowdcal
