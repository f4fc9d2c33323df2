#include "core/scene/scenes.hpp"

#include <gmock/gmock.h>

#include <map>

#include "core/scene/meetings.hpp"
#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

constexpr std::array<Position, 7> kAwkwardPlaces = {
    {{0, 0}, {50.95, 1.86}, {-16.8, 180}, {78.2, -180}, {89.9995, 30}, {-90, 0}, {-54.8, -68.3}}};

// Within about 200 m, by plain steps in degrees, which stay valid at the poles.
Position near(Position centre, Random& random) {
  const double lat = std::clamp(centre.lat + random.uniform(-2e-3, 2e-3), -90.0, 90.0);
  const double reach = std::min(180.0, 2e-3 / std::cos(lat * std::numbers::pi / 180));
  return {lat, std::remainder(centre.lon + random.uniform(-reach, reach), 360)};
}

TEST(Places, AnyTwoPointsOfACellAreWithinTheDistanceAnywhereOnEarth) {
  Random random(1);
  for (const Position centre : kAwkwardPlaces) {
    Places places{Grid(150)};
    places.centre_on(near(centre, random));
    std::map<Places::Id, std::vector<Position>> cells;
    for (int draw = 0; draw < 1500; ++draw) {
      const Position position = near(centre, random);
      std::vector<Position>& cell = cells[places.place_of(position)];
      for (const Position other : cell) ASSERT_LE(distance_m(position, other), 150) << centre.lat;
      cell.push_back(position);
    }
    EXPECT_LT(cells.size(), 45) << "cells should not be needlessly small at " << centre.lat;
  }
}

TEST(Places, ADiscHoldsEverythingWithinHalfTheDistance) {
  Random random(2);
  for (const Position centre : kAwkwardPlaces) {
    Places places{Grid(150)};
    places.centre_on(centre);
    for (int draw = 0; draw < 2000; ++draw) {
      const Position position = near(centre, random);
      ASSERT_EQ(Places::is_disc(places.place_of(position)), distance_m(position, centre) < 75) << centre.lat;
    }
  }
}

std::size_t rendezvous_in(const Bench& bench) {
  const Meetings meetings = collect_meetings(MemorySource(bench.readings), bench.sensors, bench.settings, {});
  return std::ranges::count(meetings.kinds, MeetingKind::kRendezvous);
}

TEST(Scenes, NoGridLinePartsTwoFixedNeighbours) {
  for (int east_m = 0; east_m < 120; east_m += 10) {
    Bench bench;
    bench.stand(bench.add_sensor({}), east_of_centre(east_m), days(0, 1), 0);
    bench.stand(bench.add_sensor({}), east_of_centre(east_m + 30), days(0, 1), 0);
    EXPECT_EQ(rendezvous_in(bench), 288) << east_m;
  }
}

TEST(Scenes, AWindowThatSpansMidnightIsOneScene) {
  for (const std::int64_t window_s : {7000, 3 * 86'400}) {
    Bench bench;
    bench.settings.window_s = static_cast<double>(window_s);
    bench.stand(bench.add_sensor({}), east_of_centre(0), days(0, 7), 0);
    std::map<std::int64_t, std::uint32_t> expected;
    for (const std::int64_t time_ms : bench.readings.rows.time_ms) ++expected[time_ms / (1000 * window_s)];
    std::vector<std::pair<const std::int64_t, std::uint32_t>> found;
    for_each_scene(MemorySource(bench.readings), bench.sensors, bench.settings, {},
                   [&](const Scene& scene) { found.emplace_back(scene.window, scene.visits.at(0).count); });
    EXPECT_THAT(found, testing::ElementsAreArray(expected));
  }
}

// A ride east at 5 m/s. From its 10th to its 29th reading the position stands, and then goes on from `resume_m`.
std::size_t frozen_fixes(double resume_m) {
  Bench bench;
  bench.add_sensor({});
  for (int step = 0; step < 50; ++step) {
    const double east_m = step < 30 ? 50 * std::min(step, 10) : resume_m + 50 * (step - 30);
    bench.read(0, kStartMs + 10'000 * step, east_of_centre(east_m), 20);
  }
  return for_each_scene(MemorySource(bench.readings), bench.sensors, bench.settings, {}, [](const Scene&) {})[0]
      .frozen_fixes;
}

TEST(Scenes, AFrozenFixMeetsNobodyButAStopDoes) {
  EXPECT_EQ(frozen_fixes(1500), 19);
  EXPECT_EQ(frozen_fixes(550), 0);
}

}  // namespace
}  // namespace crowdcal
