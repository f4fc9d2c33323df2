#include "core/field/field.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "core/calibrate.hpp"
#include "core/field/atlas.hpp"
#include "core/field/pursuit.hpp"
#include "core/simulation/dust.hpp"
#include "core/support/random.hpp"

namespace crowdcal {
namespace {

constexpr Position kTown{50.95, 1.86};
constexpr std::int64_t kStartMs = 20'514 * kDayMs;

std::vector<FieldScene> read_field(const DustCampaign& campaign, std::span<const Calibration> calibrations,
                                   TimeSpan span = {}) {
  const MemorySource source(campaign.readings);
  FieldReader reader(source, campaign.sensors, calibrations, campaign.settings, span);
  std::vector<FieldScene> scenes;
  while (std::optional<FieldScene> scene = reader.next()) scenes.push_back(*std::move(scene));
  return scenes;
}

// Sensors that all read 1 + 2 y.
struct Town : DustCampaign {
  explicit Town(const std::vector<Status>& statuses) : DustCampaign{{.name = "dust", .distance_m = 100}} {
    for (const Status status : statuses) {
      sensors.push_back({.name = std::to_string(sensors.size())});
      readings.sensor_names.push_back(sensors.back().name);
      calibrations.push_back({.periods = {{.status = status, .knots = {{.line = {1, 2}}}}}});
    }
  }

  void read(std::uint32_t sensor, std::int64_t time_ms, Position position, double level) {
    readings.sensor.push_back(sensor);
    readings.rows.column("dust").values.push_back(1 + 2 * level);
    readings.rows.time_ms.push_back(time_ms);
    readings.rows.lat.push_back(position.lat);
    readings.rows.lon.push_back(position.lon);
  }

  std::vector<Calibration> calibrations;
};

TEST(Pursuit, SearchFindsPairsThatMatchingPursuitMisses) {
  const Dust dust = simulate_dust({});
  const AtomTable& atoms = *dust.matrix.dictionary;
  Pursuit pursuit(atoms.atoms);
  for (std::uint32_t pixel = 0; pixel < 100; ++pixel) pursuit.add_row(atoms.row(pixel));
  int matched = 0;
  for (std::uint32_t first = 0; first < 30; ++first) {
    const Code truth{{first, first + 30}, {1, -0.5}};
    std::vector<double> field(100);
    for (std::uint32_t pixel = 0; pixel < 100; ++pixel) field[pixel] = truth.at(atoms.row(pixel));
    matched += std::ranges::is_permutation(pursuit.match(field, 2).atoms, truth.atoms) ? 1 : 0;
    const Code found = pursuit.search(field, 2, atoms.atoms);
    EXPECT_THAT(found.atoms, testing::UnorderedElementsAreArray(truth.atoms));
    EXPECT_NEAR(found.at(atoms.row(7)), field[7], 1e-10);
  }
  EXPECT_LT(matched, 30);
  EXPECT_TRUE(pursuit.match(std::vector(100, 0.0), 2).atoms.empty());
}

TEST(Atlas, ACellTakesTheMeanOfItsRowsOrElseTheNearest) {
  const Grid grid(100);
  const Places places(grid);
  const Position centre = places.centre(places.place_of(kTown));
  Town town({});
  town.settings.dictionary =
      std::make_shared<Dictionary>(Dictionary{{"a"}, {displaced(centre, -20, 0), displaced(centre, 20, 0)}, {1, 3}});
  Atlas atlas(MemorySource(town.readings), {}, town.settings, {});
  const auto row_at = [&](double east_m) {
    return atlas.row_of(places, places.place_of(displaced(centre, east_m, 0)));
  };
  for (const auto& [east_m, value] : {std::pair(0, 2), std::pair(70, 3), std::pair(-70, 1)}) {
    const std::uint32_t row = row_at(east_m);
    EXPECT_EQ(atlas.table().row(row)[0], value);
  }
  EXPECT_EQ(row_at(140), AtomTable::kNoRow);
}

TEST(Bumps, CoverTheAreaAcrossTheDateLineAndIgnoreAStray) {
  const Position origin{-17, 179.99};
  Random random(1);
  std::vector<Position> visited = {{48, 2}};
  for (int k = 0; k < 200; ++k) visited.push_back(displaced(origin, random.uniform(0, 3000), random.uniform(0, 3000)));
  const Bumps bumps(visited, 100);
  EXPECT_EQ(bumps.size(), 1 + 4 + 16 + 49);
  for (const Position point : bumps.lattice(100)) EXPECT_LT(distance_m(origin, point), 4300);
}

TEST(Field, IsExactAtVisitedCellsAndWithADictionaryEverywhere) {
  const Dust dust = simulate_dust({.scenes = 2});
  for (const Method method : {Method::kAuto, Method::kInCal}) {
    DustCampaign campaign = as_campaign(dust);
    const std::vector<Position> pixels = campaign.settings.dictionary->positions;
    campaign.settings.method = method;
    if (method == Method::kAuto) campaign.settings.dictionary = nullptr;
    const std::vector<FieldScene> scenes = read_field(
        campaign, calibrate(MemorySource(campaign.readings), campaign.sensors, campaign.settings).calibrations);
    ASSERT_EQ(scenes.size(), 2);
    for (std::size_t scene = 0; scene < 2; ++scene) {
      const auto visited = std::ranges::count_if(dust.matrix.rows_of(scene), [&](std::uint32_t row) {
        return !dust.matrix.row(row).empty() || dust.matrix.is_known(row);
      });
      EXPECT_EQ(scenes[scene].cells.size(), method == Method::kAuto ? visited : 100);
      for (const FieldCell& cell : scenes[scene].cells) {
        const std::size_t pixel =
            std::ranges::min_element(pixels, {}, [&](Position position) { return distance_m(position, cell.centre); }) -
            pixels.begin();
        EXPECT_NEAR(cell.value, dust.field[100 * scene + pixel], 1e-6);
        EXPECT_EQ(cell.status == Status::kInferred, cell.sensors == 0);
      }
    }
  }
}

TEST(Field, ACellTakesItsBestSensors) {
  using enum Status;
  Town town({kRelative, kAbsolute, kAbsolute, kUncalibrated, kAbsolute});
  town.calibrations[4].faults = {{}};
  town.settings.confidence["2"] = 2;
  for (std::uint32_t sensor = 0; sensor < 5; ++sensor) town.read(sensor, kStartMs, kTown, 10 * sensor);
  town.read(3, kStartMs + 1, displaced(kTown, 500, 0), 1);
  const std::vector<FieldCell> cells = read_field(town, town.calibrations).at(0).cells;
  ASSERT_EQ(cells.size(), 1);
  EXPECT_DOUBLE_EQ(cells[0].value, (10 + 4 * 20) / 5.0);
  EXPECT_EQ(cells[0].sensors, 2);
  EXPECT_EQ(cells[0].status, kAbsolute);
}

TEST(Field, EachSceneComesOnceAndWholeWhenWindowsStraddleMidnight) {
  Town town({Status::kAbsolute});
  town.settings.window_s = 7 * 3600;
  for (int hour = 0; hour < 7 * 20; ++hour) town.read(0, (kStartMs / (7 * kHourMs) * 7 + hour) * kHourMs, kTown, hour);
  const std::vector<FieldScene> scenes = read_field(town, town.calibrations);
  ASSERT_EQ(scenes.size(), 20);
  for (int scene = 0; scene < 20; ++scene) EXPECT_DOUBLE_EQ(scenes[scene].cells.at(0).value, 7 * scene + 3);

  const std::vector<FieldScene> some =
      read_field(town, town.calibrations, {scenes[2].start_ms + 1, scenes[6].start_ms + 1});
  ASSERT_EQ(some.size(), 4);
  EXPECT_EQ(some[0].start_ms, scenes[3].start_ms);
  EXPECT_DOUBLE_EQ(some[3].cells.at(0).value, 7 * 6 + 3);
  EXPECT_TRUE(read_field(town, town.calibrations, {scenes[6].start_ms, scenes[2].start_ms}).empty());
}

TEST(Field, TheBuiltInDictionaryFillsInASmoothField) {
  Town town({Status::kAbsolute});
  town.settings.method = Method::kSpinCal;
  const Position source = displaced(kTown, 700, 1200);
  const auto level_at = [&](Position position) {
    return 10 + 20 * std::exp(-std::pow(distance_m(source, position) / 700, 2));
  };
  Random random(1);
  for (int k = 0; k < 120; ++k) {
    const Position position = displaced(kTown, random.uniform(0, 2000), random.uniform(0, 2000));
    town.read(0, kStartMs + k, position, level_at(position));
  }
  const std::vector<FieldCell> cells = read_field(town, town.calibrations).at(0).cells;
  EXPECT_GT(cells.size(), 700);
  double error = 0;
  for (const FieldCell& cell : cells)
    error += std::abs(cell.value - level_at(cell.centre)) / static_cast<double>(cells.size());
  EXPECT_LE(std::ranges::max(cells, {}, &FieldCell::value).value, 30);
  EXPECT_LT(error, 2);  // The field's own mean misses by 5.
}

}  // namespace
}  // namespace crowdcal
