#include "core/simulation/dust.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/field/pursuit.hpp"
#include "core/scene/grid.hpp"
#include "core/support/random.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

constexpr std::uint32_t kSide = 10;
constexpr std::uint32_t kPixels = kSide * kSide;
constexpr std::uint32_t kSensors = 25;
constexpr std::uint32_t kReferences = 4;
constexpr std::uint32_t kAtoms = 62;

// For each pixel, which sensors read it, and last whether a reference did.
using Mask = std::array<std::array<bool, kSensors + 1>, kPixels>;

std::vector<std::uint32_t> shuffled(std::uint32_t count, Random& random) {
  std::vector<std::uint32_t> order(count);
  std::ranges::iota(order, 0);
  for (std::uint32_t k = count; k > 1; --k) std::swap(order[k - 1], order[random.below(k)]);
  return order;
}

AtomTable draw_atoms(Random& random) {
  AtomTable table{kAtoms, std::vector<double>(kPixels * kAtoms)};
  const auto draw_profile = [&] {
    const double centre = random.uniform(0, kSide - 1);
    const double width = random.uniform(2, 4);
    std::array<double, kSide> profile{};
    for (std::uint32_t k = 0; k < kSide; ++k) profile[k] = std::exp(-square((k - centre) / width) / 2);
    const double norm = std::sqrt(std::inner_product(profile.begin(), profile.end(), profile.begin(), 0.0));
    for (double& value : profile) value /= norm;
    return profile;
  };
  for (std::uint32_t atom = 0; atom < kAtoms; ++atom) {
    const auto east = draw_profile();
    const auto north = draw_profile();
    for (std::uint32_t pixel = 0; pixel < kPixels; ++pixel) {
      table.values[pixel * kAtoms + atom] = east[pixel % kSide] * north[pixel / kSide];
    }
  }
  return table;
}

// The paper's field is one whose atoms orthogonal matching pursuit finds, so others are drawn again.
std::vector<double> draw_field(const AtomTable& atoms, Random& random) {
  Pursuit pursuit(kAtoms);
  for (std::uint32_t pixel = 0; pixel < kPixels; ++pixel) pursuit.add_row(atoms.row(pixel));
  std::vector<double> field(kPixels);
  Code code;
  do {
    code = {shuffled(kAtoms, random), {random.uniform(0.3, 1), random.uniform(0.3, 1)}};
    code.atoms.resize(2);
    for (std::uint32_t pixel = 0; pixel < kPixels; ++pixel) field[pixel] = code.at(atoms.row(pixel));
  } while (!std::ranges::is_permutation(pursuit.match(field, 2).atoms, code.atoms));
  const double scale = 0.5 / std::ranges::max(field);
  for (double& level : field) level *= scale;
  return field;
}

Mask draw_mask(const DustOptions& options, Random& random) {
  Mask seen{};
  if (options.freely_missing) {
    for (auto& pixel : seen) std::ranges::generate(pixel, [&] { return !random.chance(options.missing); });
    return seen;
  }
  const std::vector<std::uint32_t> pixels = shuffled(kPixels, random);  // The references' come first.
  for (std::uint32_t k = 0; k < kReferences; ++k) seen[pixels[k]][kSensors] = true;
  std::int64_t left = std::lround(kPixels * kSensors * (1 - options.missing));
  const auto visit = [&](std::uint32_t pixel, std::uint32_t sensor) {
    left -= std::exchange(seen[pixel][sensor], true) ? 0 : 1;
  };
  const std::vector<std::uint32_t> sensors = shuffled(kSensors, random);
  constexpr std::uint32_t kOthers = kPixels - kReferences;
  for (std::uint32_t turn = 0; turn < kSensors; ++turn) {
    if (turn < std::lround(kSensors * options.meeting)) visit(pixels[turn % kReferences], sensors[turn]);
    const std::size_t first = random.below(kOthers);
    visit(pixels[kReferences + first], sensors[turn]);
    visit(pixels[kReferences + (first + 1 + random.below(kOthers - 1)) % kOthers], sensors[turn]);
  }
  for (const std::uint32_t entry : shuffled(kOthers * kSensors, random)) {
    if (left > 0) visit(pixels[kReferences + entry / kSensors], entry % kSensors);
  }
  return seen;
}

}  // namespace

Line Dust::mean_line() const {
  Moments mean;
  for (const Line& line : truth) mean.add(line.offset, line.gain);
  return {mean.mean_x(), mean.mean_y()};
}

double Dust::gain_rmse(std::span<const Line> lines) const {
  double sum = 0;
  for (std::size_t column = 0; column < truth.size(); ++column) sum += square(lines[column].gain - truth[column].gain);
  return std::sqrt(sum / static_cast<double>(truth.size()));
}

Dust simulate_dust(const DustOptions& options) {
  Random random(options.seed);
  Dust dust{{.weights = std::vector(kSensors, 1.0), .dictionary = std::make_shared<AtomTable>(draw_atoms(random))}};
  SensedMatrix& matrix = dust.matrix;
  for (std::uint32_t sensor = 0; sensor < kSensors; ++sensor) {
    dust.truth.push_back({std::clamp(random.normal(0.9, 0.2), 0.01, 1.5), std::clamp(random.normal(5, 0.5), 3.5, 6.5)});
  }
  double energy = 0;
  for (int scene = 0; scene < options.scenes; ++scene) {
    const std::vector<double> field = draw_field(*matrix.dictionary, random);
    const Mask seen = draw_mask(options, random);
    for (std::uint32_t pixel = 0; pixel < kPixels; ++pixel) {
      for (std::uint32_t sensor = 0; sensor < kSensors; ++sensor) {
        if (!seen[pixel][sensor]) continue;
        matrix.entries.push_back({sensor, dust.truth[sensor].offset + dust.truth[sensor].gain * field[pixel]});
        energy += square(matrix.entries.back().value);
      }
      matrix.close_row(seen[pixel][kSensors] ? field[pixel] : kMissing, pixel);
    }
    matrix.close_scene();
    dust.field.append_range(field);
  }
  if (std::isinf(options.snr_db)) return dust;
  const double noise =
      std::sqrt(energy / static_cast<double>(matrix.entries.size())) * std::pow(10, -options.snr_db / 20);
  for (SensedMatrix::Entry& entry : matrix.entries) entry.value = std::max(random.normal(entry.value, noise), 0.0);
  return dust;
}

DustCampaign as_campaign(const Dust& dust) {
  constexpr std::int64_t kStartMs = 20'514 * kDayMs;
  const SensedMatrix& matrix = dust.matrix;
  auto dictionary = std::make_shared<Dictionary>(Dictionary{.values = matrix.dictionary->values});
  for (std::uint32_t atom = 0; atom < kAtoms; ++atom) dictionary->atom_names.push_back(fmt::format("atom{}", atom));
  for (std::uint32_t north = 0; north < kSide; ++north) {
    for (std::uint32_t east = 0; east < kSide; ++east) {
      dictionary->positions.push_back(displaced({50.95, 1.86}, 1000.0 * east, 1000.0 * north));
    }
  }
  DustCampaign campaign{{.name = "dust", .distance_m = 100, .window_s = 3600, .dictionary = dictionary}};
  for (std::uint32_t sensor = 0; sensor < kSensors; ++sensor) {
    campaign.sensors.push_back({.name = fmt::format("dust-{:02}", sensor)});
  }
  campaign.sensors.push_back({.name = "station", .role = Role::kReference});
  for (const Sensor& sensor : campaign.sensors) campaign.readings.sensor_names.push_back(sensor.name);

  Series& rows = campaign.readings.rows;
  std::vector<double>& values = rows.column("dust").values;
  for (std::uint32_t row = 0; row < matrix.rows(); ++row) {
    const auto add = [&](std::uint32_t sensor, double value) {
      campaign.readings.sensor.push_back(sensor);
      rows.time_ms.push_back(kStartMs + row / kPixels * kHourMs + row % kPixels * 1000);
      rows.lat.push_back(dictionary->positions[row % kPixels].lat);
      rows.lon.push_back(dictionary->positions[row % kPixels].lon);
      values.push_back(value);
    };
    for (const auto& [column, value] : matrix.row(row)) add(column, value);
    if (matrix.is_known(row)) add(kSensors, matrix.known[row]);
  }
  return campaign;
}

}  // namespace crowdcal
