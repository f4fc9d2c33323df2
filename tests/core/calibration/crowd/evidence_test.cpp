#include <gmock/gmock.h>

#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

TEST(Evidence, HeldOutErrorFallsAndEachReferenceIsLeftOutInTurn) {
  const Evidence evidence = calibrate(simulate_city({.bikes = 60, .blocks = 6})).evidence;
  ASSERT_TRUE(evidence.held_out);
  EXPECT_LT(evidence.held_out->rmse_after, evidence.held_out->rmse_before / 3);
  ASSERT_EQ(evidence.references_left_out.size(), 3);
  for (const LeftOutReference& left_out : evidence.references_left_out) {
    ASSERT_TRUE(left_out.error) << left_out.reference;
    EXPECT_LT(left_out.error->rmse_after, left_out.error->rmse_before / 3);
  }
}

// The two references differ by 3. A fit to both misses each by 1.5, and a fit that truly forgot one misses it by 3.
TEST(Evidence, ALeftOutReferenceDoesNotVouchForItself) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 2), 0.1);
  bench.stand(bench.add_sensor({3, 1}, Role::kReference), east_of_centre(0), days(0, 2), 0.1);
  bench.stand(bench.add_sensor({2, 2}), east_of_centre(0), days(0, 2), 0.1);
  for (const LeftOutReference& left_out : calibrate(bench).evidence.references_left_out)
    EXPECT_NEAR(left_out.error.value().rmse_after, 3, 0.2);
}

TEST(Evidence, ASensorBesideAReferenceGetsTheEpaFigures) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 3), 0);
  bench.stand(bench.add_sensor({4, 1}), east_of_centre(0), days(0, 3), 0.2);
  const Evidence evidence = calibrate(bench).evidence;
  EXPECT_FALSE(evidence.references_left_out.at(0).error);
  ASSERT_EQ(evidence.colocations.size(), 1);
  const Colocation& figures = evidence.colocations[0];
  double mean = 0;
  for_rows(bench, 0, {}, [&](std::size_t row) { mean += raw_at(bench, row) / (3 * 288); });
  EXPECT_EQ(figures.hours, 72);
  EXPECT_NEAR(figures.raw.slope, 1, 0.01);
  EXPECT_NEAR(figures.raw.intercept, 4, 0.1);
  EXPECT_GT(figures.raw.r_squared, 0.999);
  EXPECT_NEAR(figures.raw.rmse, 4, 0.03);
  EXPECT_NEAR(figures.raw.nrmse_percent, 400 / mean, 0.2);
  EXPECT_NEAR(figures.calibrated.rmse, 0.2 / std::sqrt(12), 0.02);
}

// The sensor is right. One of the references that calibrate it is not, so at the other the raw readings are better.
TEST(Evidence, SaysSoWhenCalibratingDoesNotHelp) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 2), 0.1);
  bench.stand(bench.add_sensor({2, 1}, Role::kReference), east_of_centre(0), days(0, 2), 0.1);
  bench.stand(bench.add_sensor({}), east_of_centre(0), days(0, 2), 0.1);
  EXPECT_THAT(calibrate(bench).warnings,
              testing::Contains(testing::HasSubstr("does not beat the raw readings at sensor-0")));
}

// Pairs meet at random separations in a field of a given roughness, with the same noise every time.
Advice advice_for(double change_per_m, double change_per_root_s) {
  Bench bench;
  for (int sensor = 0; sensor < 10; ++sensor) bench.add_sensor({});
  for (int meeting = 0; meeting < 6000; ++meeting) {
    const std::int64_t time_ms = kStartMs + meeting * 5 * kMinuteMs;
    const double east_m = bench.random.uniform(0, 2'000'000);
    const double apart_m = bench.random.uniform(0, 100);
    const double apart_s = bench.random.uniform(0, 299);
    const double change =
        bench.random.normal(0, std::hypot(change_per_m * apart_m, change_per_root_s * std::sqrt(apart_s)));
    const std::uint32_t one = bench.random.below(10);
    bench.read(one, time_ms, east_of_centre(east_m), bench.random.normal(bench.air(time_ms), 0.5));
    bench.read((one + 1 + bench.random.below(9)) % 10, time_ms + std::llround(1000 * apart_s),
               east_of_centre(east_m + apart_m), bench.random.normal(bench.air(time_ms) + change, 0.5));
  }
  return calibrate(bench).advice;
}

// The noise of a difference is 0.7. The field reaches that at 50 m in one case, and at 125 s in the other.
TEST(Advice, GivesTheSeparationsAtWhichTheAirDiffersAsMuchAsTheNoise) {
  const Advice rough = advice_for(0.014, 0);
  EXPECT_NEAR(rough.distance_m.value(), 50, 12);
  EXPECT_GT(rough.window_s.value(), 600);
  const Advice restless = advice_for(0, 0.063);
  EXPECT_GT(restless.distance_m.value(), 120);
  EXPECT_NEAR(restless.window_s.value(), 125, 50);
}

}  // namespace
}  // namespace crowdcal
