#include "core/scene/grid.hpp"

#include <algorithm>
#include <numbers>

namespace crowdcal {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;
constexpr double kMeanRadiusM = 6'371'009;
constexpr double kDegreeM = kMeanRadiusM * kRadiansPerDegree;
// The ellipsoid is flattest at the poles. Cells sized on that sphere are small enough everywhere.
constexpr double kLongestDegreeM = 6'399'594 * kRadiansPerDegree;

std::int64_t column_of(double lon, std::int64_t columns) {
  return static_cast<std::int64_t>(std::floor((lon + 180) / 360 * static_cast<double>(columns)));
}

Grid::Key key_of(std::int64_t band, std::int64_t column, std::int64_t columns) {
  if (column < 0 || column >= columns) column = (column % columns + columns) % columns;
  return static_cast<Grid::Key>(band) << 32 | static_cast<Grid::Key>(column);
}

}  // namespace

double distance_m(Position a, Position b) {
  const double north = std::sin((a.lat - b.lat) * kRadiansPerDegree / 2);
  const double east = std::sin((a.lon - b.lon) * kRadiansPerDegree / 2);
  const double haversine =
      north * north + std::cos(a.lat * kRadiansPerDegree) * std::cos(b.lat * kRadiansPerDegree) * east * east;
  return 2 * kMeanRadiusM * std::asin(std::min(1.0, std::sqrt(haversine)));
}

double short_distance_m2(Position a, Position b) {
  const double across = std::abs(a.lon - b.lon);
  const double east = std::min(across, 360 - across) * std::cos(a.lat * kRadiansPerDegree);
  return kDegreeM * kDegreeM * (east * east + (a.lat - b.lat) * (a.lat - b.lat));
}

Position displaced(Position origin, double east_m, double north_m) {
  const double lon = origin.lon + east_m / (kDegreeM * std::cos(origin.lat * kRadiansPerDegree));
  return {origin.lat + north_m / kDegreeM, std::remainder(lon, 360)};
}

Grid::Grid(double diameter_m)
    : diameter_m_(diameter_m),
      bands_(static_cast<std::int64_t>(std::ceil(180 * kLongestDegreeM * std::numbers::sqrt2 / diameter_m))),
      side_degrees_(180 / static_cast<double>(bands_)) {}

std::int64_t Grid::band_of(double lat) const {
  return std::clamp<std::int64_t>(static_cast<std::int64_t>((lat + 90) / side_degrees_), 0, bands_ - 1);
}

std::int64_t Grid::columns_in(std::int64_t band) const {
  const double south = static_cast<double>(band) * side_degrees_ - 90;
  const double widest = std::clamp(0.0, south, south + side_degrees_);
  return static_cast<std::int64_t>(std::ceil(360 * std::cos(widest * kRadiansPerDegree) / side_degrees_));
}

Grid::Key Grid::key(Position position) const {
  const std::int64_t band = band_of(position.lat);
  const std::int64_t columns = columns_in(band);
  return key_of(band, column_of(position.lon, columns), columns);
}

Grid::Key Grid::key(Position position, Bands& recent) const {
  const std::int64_t band = band_of(position.lat);
  auto& [known, columns] = recent[static_cast<std::size_t>(band) % recent.size()];
  if (known != band || columns == 0) {
    known = band;
    columns = columns_in(band);
  }
  return key_of(band, column_of(position.lon, columns), columns);
}

Box Grid::box(Key key) const {
  const auto band = static_cast<std::int64_t>(key >> 32);
  const double width = 360 / static_cast<double>(columns_in(band));
  const double south = static_cast<double>(band) * side_degrees_ - 90;
  const double west = static_cast<double>(key & 0xffffffff) * width - 180;
  return {{south, south + side_degrees_}, {west, west + width}};
}

std::vector<Grid::Key> Grid::keys_around(Position position) const {
  const double radius = diameter_m_ / 2 / kMeanRadiusM;
  const double north = radius / kRadiansPerDegree;
  const bool over_pole = std::abs(position.lat) + north >= 90;
  const double east =
      over_pole ? 180 : std::asin(std::sin(radius) / std::cos(position.lat * kRadiansPerDegree)) / kRadiansPerDegree;
  std::vector<Key> keys;
  for (std::int64_t band = band_of(position.lat - north); band <= band_of(position.lat + north); ++band) {
    const std::int64_t columns = columns_in(band);
    const std::int64_t first = column_of(position.lon - east, columns);
    const std::int64_t last = std::min(column_of(position.lon + east, columns), first + columns - 1);
    for (std::int64_t column = first; column <= last; ++column) keys.push_back(key_of(band, column, columns));
  }
  return keys;
}

}  // namespace crowdcal
