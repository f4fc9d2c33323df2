#include <gmock/gmock.h>

#include "core/support/random.hpp"
#include "tests/core/acoustic/support.hpp"

namespace crowdcal {
namespace {

using testing::HasSubstr;

const ArrayWorld kNoisyRoom{.microphones = 12, .events = 40, .dimensions = 3, .noise_m = 0.005};

void expect_refused(ArrayWorld world, const std::string& cause) {
  for (const double noise_m : {0.0, 0.005}) {
    world.noise_m = noise_m;
    const Geometry found = *locate(simulate_array(world).arrivals, {.dimensions = world.dimensions});
    EXPECT_EQ(placed(found), 0) << "noise " << noise_m;
    EXPECT_THAT(found.microphones[0].reason, HasSubstr(cause)) << "noise " << noise_m;
  }
}

TEST(Verdict, AFlatArrayIsRefusedInThreeDimensions) {
  expect_refused({.microphones = 12, .events = 40, .dimensions = 3, .reach_m = {1, 1, 0}}, "flat");
}

TEST(Verdict, ALineIsRefusedInTwo) { expect_refused({.microphones = 8, .events = 20, .reach_m = {1, 0, 0}}, "line"); }

TEST(Verdict, SoundsFromOneDirectionAreRefused) {
  expect_refused({.microphones = 12, .events = 40, .dimensions = 3, .bunching = 1}, "one side");
}

// Five directions cannot fix the six numbers of a stretch, however often each is repeated.
TEST(Verdict, ManySoundsFromTooFewPlacesAreRefused) {
  expect_refused({.microphones = 12, .events = 200, .dimensions = 3, .source_places = 5}, "one side");
}

TEST(Verdict, TooFewEntriesAreRefused) { expect_refused({.microphones = 5, .events = 5, .dimensions = 3}, "too few"); }

TEST(Verdict, SoundsInANarrowConeAreRefusedOrGetErrorsThatHold) {
  ArrayWorld world{.microphones = 8, .events = 30, .dimensions = 3, .bunching = 0.9, .noise_m = 0.005};
  for (world.seed = 1; world.seed <= 20; ++world.seed) {
    const ArrayScene scene = simulate_array(world);
    EXPECT_LT(miss_over_claim(*locate(scene.arrivals, {}), scene.truth), 1.7) << "seed " << world.seed;
  }
}

TEST(Verdict, OnlyTheMicrophonesConcernedLoseTheirPositions) {
  ArrayScene scene = simulate_array(kNoisyRoom);
  for (const Arrival& arrival : simulate_array({.microphones = 6, .events = 20, .dimensions = 3}).arrivals) {
    scene.arrivals.push_back({"next-door-" + arrival.event, "next-door-" + arrival.microphone, arrival.time_ns});
  }
  Random random(1);
  for (const LocatedEvent& event : scene.truth.events) {
    scene.arrivals.push_back({event.name, "random", *event.time_ns + std::llround(random.normal(0, 5e6))});
  }
  scene.arrivals.push_back({"clap-00000", "sleepy", scene.arrivals[0].time_ns});

  const Geometry found = *locate(scene.arrivals, {});
  EXPECT_EQ(placed(found), 12);
  EXPECT_LT(position_rmse(found, scene.truth), 0.005);
  EXPECT_THAT(found.microphones[12].reason, HasSubstr("disconnected"));
  EXPECT_THAT(found.microphones[18].reason, HasSubstr("do not agree"));
  EXPECT_THAT(found.microphones[19].reason, HasSubstr("too few sounds"));
  EXPECT_FALSE(found.events.back().direction);
}

TEST(Verdict, AMicrophoneThatHeardOneDirectionAloneIsRefused) {
  ArrayWorld world = kNoisyRoom;
  world.events = 120;
  world.source_places = 12;
  ArrayScene scene = simulate_array(world);
  std::erase_if(scene.arrivals, [](const Arrival& arrival) {
    return arrival.microphone == "mic-004" && std::stoi(arrival.event.substr(5)) % 12 != 0;
  });
  const Geometry found = *locate(scene.arrivals, {});
  EXPECT_EQ(placed(found), 11);
  EXPECT_THAT(found.microphones[4].reason, HasSubstr("too alike"));
}

// A Gaussian error is within twice its root mean square at least 95% of the time, with a median of 0.67 to 0.89.
TEST(Verdict, ErrorsAreNeitherTooSmallNorTooLarge) {
  for (ArrayWorld world :
       {ArrayWorld{.noise_m = 0.01},
        {.microphones = 12, .events = 30, .dimensions = 3, .missing = 0.3, .noise_m = 0.01, .clock_spread_s = 1},
        {.microphones = 10, .events = 25, .source_range_m = 2, .noise_m = 0.005, .echoes = 0.05}}) {
    std::vector<double> ratios;
    for (world.seed = 1; ratios.size() < 250 && world.seed < 60; ++world.seed) {
      const ArrayScene scene = simulate_array(world);
      const Geometry found = *locate(scene.arrivals, settings_for(world));
      const std::vector<double> misses = position_misses(found, scene.truth);
      for (std::size_t n = 0; n < misses.size(); ++n) {
        if (found.microphones[n].position) ratios.push_back(misses[n] / found.microphones[n].error_m);
      }
    }
    ASSERT_GE(ratios.size(), 250);
    std::ranges::sort(ratios);
    EXPECT_LT(ratios[ratios.size() * 92 / 100], 2);
    EXPECT_GT(ratios[ratios.size() / 2], 0.55);
  }
}

TEST(Verdict, ANoisyMicrophoneGetsALargerErrorAndSparesTheOthers) {
  ArrayScene scene = simulate_array(kNoisyRoom);
  Random random(1);
  for (Arrival& arrival : scene.arrivals) {
    if (arrival.microphone == "mic-002") arrival.time_ns += std::llround(random.normal(0, 0.05 / 343 * kSecondNs));
  }
  const Geometry found = *locate(scene.arrivals, {});
  EXPECT_GT(found.microphones[2].error_m, 4 * found.microphones[3].error_m);
  EXPECT_NEAR(found.noise_m, kNoisyRoom.noise_m, 0.001);
}

}  // namespace
}  // namespace crowdcal
