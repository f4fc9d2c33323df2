#include <gmock/gmock.h>

#include "core/support/random.hpp"
#include "tests/core/acoustic/support.hpp"

namespace crowdcal {
namespace {

using testing::HasSubstr;

// Rounding times to a nanosecond is a noise of 0.1 micrometre.
constexpr double kExactM = 2e-6;

double rmse_of(const ArrayWorld& world, ArrayMethod method = ArrayMethod::kAuto) {
  const ArrayScene scene = simulate_array(world);
  ArraySettings settings = settings_for(world);
  settings.method = method;
  return position_rmse(*locate(scene.arrivals, settings), scene.truth);
}

TEST(Locate, IsExactWithoutNoiseInEveryKindOfWorld) {
  for (std::uint64_t kind = 0; kind < 16; ++kind) {
    const ArrayWorld world{.microphones = 12,
                           .events = 40,
                           .dimensions = (kind & 1) != 0 ? 3 : 2,
                           .source_range_m = (kind & 2) != 0 ? 3 : kInfinity,
                           .missing = 0.2,
                           .echoes = (kind & 4) != 0 ? 0.04 : 0,
                           .clock_spread_s = (kind & 8) != 0 ? 1e6 : 0,
                           .seed = kind};
    EXPECT_LT(rmse_of(world), kExactM) << "kind " << kind;
  }
}

TEST(Locate, PublishedMethodsAreExactOnCompleteData) {
  for (const ArrayMethod method : {ArrayMethod::kKrekovic, ArrayMethod::kSvd, ArrayMethod::kAlternating}) {
    for (const int dimensions : {2, 3}) {
      EXPECT_LT(rmse_of({.microphones = 8, .events = 15, .dimensions = dimensions}, method), kExactM);
    }
  }
}

TEST(Locate, OnlyThePapersMethodDoesWithoutACompleteColumn) {
  const ArrayWorld world{.microphones = 10, .events = 30, .missing = 0.4};
  EXPECT_LT(rmse_of(world, ArrayMethod::kKrekovic), kExactM);
  for (const ArrayMethod method : {ArrayMethod::kSvd, ArrayMethod::kAlternating}) {
    const Geometry found = *locate(simulate_array(world).arrivals, {.dimensions = 2, .method = method});
    EXPECT_EQ(placed(found), 0);
    EXPECT_THAT(found.microphones[0].reason, HasSubstr("heard every sound"));
  }
}

TEST(Locate, GivesSourcesTheirPlacesAndTimesAndClocksTheirOffsets) {
  const ArrayWorld world{.microphones = 10, .events = 30, .dimensions = 3, .source_range_m = 2, .clock_spread_s = 100};
  const ArrayScene scene = simulate_array(world);
  ArraySettings settings = settings_for(world);
  settings.anchors = first_anchors(scene.truth, 4);
  const Geometry found = *locate(scene.arrivals, settings);
  ASSERT_TRUE(found.near_field);
  for (std::size_t k = 0; k < world.events; ++k) {
    EXPECT_LT(distance(found.events[k].position.value(), *scene.truth.events[k].position), 1e-4);
    EXPECT_LT(std::abs(found.events[k].time_ns.value() - *scene.truth.events[k].time_ns), 300);
  }
  for (std::size_t n = 0; n < world.microphones; ++n) {
    EXPECT_NEAR(found.microphones[n].clock_offset_ns.value(), *scene.truth.microphones[n].clock_offset_ns, 10);
  }
}

TEST(Locate, GivesDistantSoundsADirectionTowardsTheSource) {
  const ArrayScene scene = simulate_array({.microphones = 8, .events = 12});
  const Geometry found = *locate(scene.arrivals, {.dimensions = 2, .anchors = first_anchors(scene.truth, 3)});
  EXPECT_FALSE(found.near_field);
  for (std::size_t k = 0; k < found.events.size(); ++k) {
    EXPECT_LT(distance(found.events[k].direction.value(), *scene.truth.events[k].direction), 1e-5);
    EXPECT_FALSE(found.events[k].position);
    // A plane wave passes the microphones' mean at the mean of its arrival times.
    std::int64_t sum_ns = 0;
    for (std::size_t n = 0; n < 8; ++n) sum_ns += scene.arrivals[8 * k + n].time_ns - *found.events[k].time_ns;
    EXPECT_LE(std::abs(sum_ns), 16);
  }
}

TEST(Locate, CountsWrongPeaksHoweverWrongTheyAre) {
  ArrayScene scene = simulate_array({.microphones = 10, .events = 30, .dimensions = 3, .noise_m = 0.002});
  scene.arrivals[13].time_ns += 5'000'000;
  scene.arrivals[53].time_ns -= 750'000'000;
  scene.arrivals[83].time_ns = 0;
  const Geometry found = *locate(scene.arrivals, {});
  EXPECT_LT(position_rmse(found, scene.truth), 0.003);
  EXPECT_NEAR(found.noise_m, 0.002, 0.0004);
  for (std::size_t n = 0; n < 10; ++n) EXPECT_EQ(found.microphones[n].outliers, n == 3 ? 3 : 0);
}

TEST(Locate, DoesNotDependOnTheOrderOfRowsOrOnRepeats) {
  ArrayScene scene = simulate_array({.microphones = 9, .events = 20, .missing = 0.2, .noise_m = 0.01});
  const Geometry first = *locate(scene.arrivals, {.dimensions = 2});
  std::ranges::reverse(scene.arrivals);
  scene.arrivals.push_back(scene.arrivals[7]);
  EXPECT_EQ(*locate(scene.arrivals, {.dimensions = 2}), first);

  scene.arrivals[7].time_ns += 1'000'000;
  const Geometry corrected = *locate(scene.arrivals, {.dimensions = 2});
  EXPECT_EQ(corrected.microphones, first.microphones);
  EXPECT_THAT(corrected.warnings, testing::ElementsAre(HasSubstr("later row")));
}

// The published methods too must end with an answer or a reason, whatever the times are.
TEST(Locate, PlacesNothingFromNonsense) {
  Random random(1);
  for (int draw = 0; draw < 60; ++draw) {
    ArrayScene scene = simulate_array({.microphones = 1 + random.below(9), .events = random.below(20)});
    for (Arrival& arrival : scene.arrivals) {
      arrival.time_ns =
          draw % 3 == 0 ? 0 : static_cast<std::int64_t>(draw % 3 == 1 ? random.bits() : random.below(1 << 23));
    }
    const Geometry found =
        *locate(scene.arrivals, {.dimensions = 2 + draw % 2, .method = static_cast<ArrayMethod>(draw / 15)});
    EXPECT_EQ(placed(found), 0) << "draw " << draw;
    for (const LocatedMicrophone& microphone : found.microphones) EXPECT_NE(microphone.reason, "");
  }
}

TEST(Locate, RefusesBadSettingsTooManyMicrophonesAndStopsWhenAsked) {
  const ArrayScene scene = simulate_array({});
  EXPECT_FALSE(locate(scene.arrivals, {.dimensions = 4}));
  EXPECT_FALSE(locate(scene.arrivals, {.speed_m_per_s = kMissing}));
  EXPECT_FALSE(locate(scene.arrivals, {.clocks = Clocks::kFree, .method = ArrayMethod::kSvd}));
  EXPECT_FALSE(locate(scene.arrivals, {.dimensions = 2, .anchors = {{"mic-000", {0, 0, 1}}}}));
  EXPECT_THAT(locate(simulate_array({.microphones = kMaxMicrophones + 1}).arrivals, {}).error().message,
              HasSubstr("1000"));
  const std::stop_source source;
  source.request_stop();
  EXPECT_THAT(locate(scene.arrivals, {.dimensions = 2}, {.stop = source.get_token()}).error().message,
              HasSubstr("stopped"));
}

TEST(UsableMask, NeedsTwoEntriesAnEventAndAConnectedPattern) {
  std::vector<Arrival> chain = {{"1", "a"}, {"1", "b"}, {"2", "c"}, {"2", "d"}};
  EXPECT_FALSE(is_usable_mask(chain, ArrayMethod::kKrekovic));
  chain.push_back({"3", "b"});
  EXPECT_FALSE(is_usable_mask(chain, ArrayMethod::kKrekovic));
  chain.push_back({"3", "c"});
  EXPECT_TRUE(is_usable_mask(chain, ArrayMethod::kKrekovic));
  EXPECT_FALSE(is_usable_mask(chain, ArrayMethod::kAlternating));
  chain.insert(chain.end(), {{"1", "e"}, {"2", "e"}, {"3", "e"}});
  EXPECT_TRUE(is_usable_mask(chain, ArrayMethod::kAlternating));
  EXPECT_FALSE(is_usable_mask(chain, ArrayMethod::kSvd));
}

}  // namespace
}  // namespace crowdcal
