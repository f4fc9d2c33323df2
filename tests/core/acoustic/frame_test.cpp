#include <gmock/gmock.h>

#include "tests/core/acoustic/support.hpp"

namespace crowdcal {
namespace {

using testing::Contains;
using testing::HasSubstr;

const ArrayWorld kRoom{.microphones = 10, .events = 60, .dimensions = 3, .noise_m = 0.003};

double largest_gap(const Geometry& one, const Geometry& other) {
  double largest = 0;
  for (std::size_t n = 0; n < one.microphones.size(); ++n) {
    largest = std::max(largest, distance(one.microphones[n].position.value(), other.microphones[n].position.value()));
  }
  return largest;
}

TEST(Frame, DifferentSoundsAndMethodsGiveTheSameCoordinates) {
  const ArrayScene scene = simulate_array(kRoom);
  const std::span<const Arrival> all = scene.arrivals;
  for (std::size_t anchors = 0; anchors < 4; ++anchors) {
    ArraySettings settings{.anchors = first_anchors(scene.truth, anchors)};
    const Geometry early = *locate(all.first(300), settings);
    settings.method = ArrayMethod::kSvd;
    EXPECT_LT(largest_gap(early, *locate(all.last(300), settings)), 0.03) << anchors << " anchors";
    EXPECT_EQ(early.warnings.size(), anchors == 0 ? 0 : 1);
  }
}

TEST(Frame, TheConventionPutsTheFirstMicrophonesOnTheAxes) {
  const Geometry found = *locate(simulate_array(kRoom).arrivals, {});
  EXPECT_EQ(found.microphones[0].position, Point{});
  EXPECT_THAT(*found.microphones[1].position, testing::ElementsAre(testing::Gt(0), 0, 0));
  EXPECT_THAT(*found.microphones[2].position, testing::ElementsAre(testing::_, testing::Gt(0), 0));
}

TEST(Frame, AnchorsGiveTrueCoordinatesWithErrorsThatHold) {
  int inside = 0;
  int count = 0;
  for (ArrayWorld world = kRoom; world.seed <= 20; ++world.seed) {
    ArrayScene scene = simulate_array(world);
    for (LocatedMicrophone& microphone : scene.truth.microphones) (*microphone.position)[0] += 500'000;
    const Geometry found = *locate(scene.arrivals, {.anchors = first_anchors(scene.truth, 5)});
    EXPECT_LT(largest_gap(found, scene.truth), 0.01);
    EXPECT_EQ(found.microphones[4].position, scene.truth.microphones[4].position);
    for (std::size_t n = 5; n < 10; ++n, ++count) {
      const double miss = distance(*found.microphones[n].position, *scene.truth.microphones[n].position);
      inside += miss < 2 * found.microphones[n].error_m ? 1 : 0;
    }
  }
  EXPECT_GT(inside, 0.92 * count);
}

TEST(Frame, AnchorsFixAFlatArray) {
  const ArrayScene scene =
      simulate_array({.microphones = 12, .events = 40, .dimensions = 3, .reach_m = {1, 1, 0}, .noise_m = 0.005});
  EXPECT_LT(largest_gap(*locate(scene.arrivals, {.anchors = first_anchors(scene.truth, 4)}), scene.truth), 0.02);
}

TEST(Frame, AWrongAnchorIsNamedAndWidensTheErrors) {
  const ArrayScene scene = simulate_array(kRoom);
  Anchors anchors = first_anchors(scene.truth, 6);
  anchors["mic-002"][1] += 0.3;
  anchors["absent"] = {};
  const Geometry found = *locate(scene.arrivals, {.anchors = anchors});
  EXPECT_THAT(found.warnings, Contains(HasSubstr("mic-002")));
  EXPECT_THAT(found.warnings, Contains(HasSubstr("absent has no arrivals")));
  for (std::size_t n = 6; n < 10; ++n) {
    EXPECT_LT(distance(*found.microphones[n].position, *scene.truth.microphones[n].position),
              2 * found.microphones[n].error_m);
  }
}

// Anchors at one height but for a few millimetres cannot say which way is up.
TEST(Frame, NearlyLevelAnchorsLeaveTheMirrorImageOpen) {
  std::vector<Point> places = {{0, 0, 0}, {2, 0, 0.002}, {0, 2, 0}, {2, 2, 0}, {1, 1, 1}, {0.5, 1, 0.6}, {1, 0, 0.8}};
  Geometry truth;
  for (const Point& place : places) truth.microphones.push_back({std::to_string(truth.microphones.size()), place});
  std::vector<Arrival> arrivals;
  for (const LocatedEvent& event : simulate_array(kRoom).truth.events) {
    for (const LocatedMicrophone& microphone : truth.microphones) {
      double path = 0;
      for (int axis = 0; axis < 3; ++axis) path -= (*event.direction)[axis] * (*microphone.position)[axis];
      arrivals.push_back({event.name, microphone.name, std::llround(path / 343 * 48'000) * 20'833});
    }
  }
  Anchors anchors = first_anchors(truth, 4);
  anchors["1"][2] = -0.002;
  const Geometry found = *locate(arrivals, {.anchors = anchors});
  EXPECT_THAT(found.warnings, Contains(HasSubstr("mirror image")));
  EXPECT_LT(largest_gap(found, truth), 0.02);
}

}  // namespace
}  // namespace crowdcal
