#include "core/scene/places.hpp"

#include <utility>

namespace crowdcal {

void Places::centre_on(Position position) {
  if (is_disc(place_of(position))) return;
  for (const Grid::Key key : grid_.keys_around(position)) {
    discs_over_.emplace(key, centres_.size());
    may_have_disc_[hint_of(key)] = true;
  }
  centres_.push_back(position);
}

Places::Id Places::place_of(Position position, Grid::Key key) const {
  if (!may_have_disc_[hint_of(key)]) return key;
  std::pair nearest{grid_.diameter_m() / 2, key};
  const auto [first, last] = discs_over_.equal_range(key);
  for (auto disc = first; disc != last; ++disc) {
    nearest = std::min(nearest, {distance_m(centres_[disc->second], position), kDisc | disc->second});
  }
  return nearest.second;
}

Position Places::centre(Id place) const {
  return is_disc(place) ? centres_[place & ~kDisc] : grid_.box(place).centre();
}

}  // namespace crowdcal
