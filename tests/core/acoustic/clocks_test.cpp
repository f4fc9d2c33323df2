#include <gmock/gmock.h>

#include "tests/core/acoustic/support.hpp"

namespace crowdcal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const ArrayWorld kSmallRoom{
    .microphones = 8, .events = 30, .dimensions = 3, .reach_m = {2, 2, 1}, .source_range_m = 2.5, .noise_m = 0.005};

// The world, with its first microphones late.
ArrayScene delayed(const ArrayWorld& world, std::size_t late, std::int64_t delay_ns) {
  ArrayScene scene = simulate_array(world);
  for (Arrival& arrival : scene.arrivals) {
    if (arrival.microphone < scene.truth.microphones[late].name) arrival.time_ns += delay_ns;
  }
  return scene;
}

TEST(Clocks, ALateMicrophoneIsFoundAndNamedWhateverItsDelay) {
  ArrayWorld world = kSmallRoom;
  for (const std::int64_t delay_ns : {300'000, 3'000'000, 10'000'000, 1'000'000'000}) {
    for (world.seed = 1; world.seed <= 3; ++world.seed) {
      SCOPED_TRACE(testing::Message() << delay_ns << " ns, seed " << world.seed);
      const ArrayScene scene = delayed(world, 1, delay_ns);
      const Geometry found = *locate(scene.arrivals, {});
      EXPECT_LT(position_rmse(found, scene.truth), 0.03);
      EXPECT_LT(miss_over_claim(found, scene.truth), 2);
      EXPECT_NEAR(found.microphones[1].clock_offset_ns.value(), -delay_ns, 100'000);
      EXPECT_THAT(found.warnings, ElementsAre(testing::ContainsRegex("shared clock.*mic-000.* ms late")));
    }
  }
}

TEST(Clocks, SeveralLateMicrophonesAreFoundAmongEchoesAndWithAnchors) {
  ArrayWorld world = kSmallRoom;
  world.microphones = 12;
  world.missing = 0.2;
  world.echoes = 0.05;
  for (const std::size_t late : {1, 3}) {
    world.seed = 3 + late;
    const ArrayScene scene = delayed(world, late, 3'000'000);
    const Geometry found = *locate(scene.arrivals, {.anchors = first_anchors(scene.truth, 4)});
    EXPECT_LT(position_rmse(found, scene.truth), 0.03);
    EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("shared clock")));
  }
}

TEST(Clocks, ALateMicrophoneIsFoundInALargeArray) {
  const ArrayScene scene =
      delayed({.microphones = 24, .events = 100, .dimensions = 3, .source_range_m = 3, .noise_m = 0.005}, 1, 3'000'000);
  EXPECT_LT(position_rmse(*locate(scene.arrivals, {}), scene.truth), 0.005);
}

TEST(Clocks, SeparateClocksGiveTheAnswerOfFreeOnes) {
  const ArrayScene scene =
      simulate_array({.microphones = 12, .events = 40, .dimensions = 3, .noise_m = 0.005, .clock_spread_s = 0.2});
  const Geometry found = *locate(scene.arrivals, {});
  EXPECT_LT(position_rmse(found, scene.truth), 0.005);
  EXPECT_EQ(found.microphones, locate(scene.arrivals, {.clocks = Clocks::kFree})->microphones);
}

// With distant sounds, a near-field fit can mimic the delay with an array that is tens of metres wide.
TEST(Clocks, ADelayNeverGivesAConfidentWrongAnswerWithDistantSounds) {
  ArrayWorld world = kSmallRoom;
  world.source_range_m = kInfinity;
  for (const std::size_t late : {1, 3}) {
    for (world.seed = 5; world.seed <= 8; ++world.seed) {
      const ArrayScene scene = delayed(world, late, 10'000'000);
      EXPECT_LT(miss_over_claim(*locate(scene.arrivals, {}), scene.truth), 2) << late << " late, seed " << world.seed;
    }
  }
}

TEST(Clocks, ASharedClockIsKeptDespiteEchoes) {
  ArrayWorld world = kSmallRoom;
  world.microphones = 10;
  world.echoes = 0.05;
  for (world.seed = 1; world.seed <= 6; ++world.seed) {
    const Geometry found = *locate(simulate_array(world).arrivals, {});
    EXPECT_EQ(placed(found), 10);
    EXPECT_THAT(found.warnings, testing::IsEmpty()) << "seed " << world.seed;
    EXPECT_FALSE(found.microphones[0].clock_offset_ns);
  }
}

}  // namespace
}  // namespace crowdcal
