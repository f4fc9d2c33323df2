#include <gmock/gmock.h>

#include "core/support/statistics.hpp"
#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

using testing::HasSubstr;

TEST(Status, AFlatNoisyFieldCalibratesNobody) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const double noise_sd = seed == 0 ? 0 : 2;
    Bench bench(seed);
    bench.air = [](std::int64_t) { return 20; };
    bench.stand(bench.add_reference(), east_of_centre(0), days(0, 7), noise_sd);
    for (int sensor = 0; sensor < 6; ++sensor)
      bench.stand(bench.add_sensor({3, 1 + 0.2 * sensor}), east_of_centre(5), days(0, 7), noise_sd);
    const Outcome outcome = calibrate(bench);
    EXPECT_EQ(count_of(outcome, Status::kUncalibrated), 6);
    EXPECT_EQ(outcome.calibrations[3].latest(), Line{});
    EXPECT_THAT(outcome.calibrations[3].reason, HasSubstr("too little variation"));
  }
}

TEST(Status, WithoutAReferenceTheGroupsMeanIsTheDatasheets) {
  City city = simulate_city({.bikes = 60, .stations = 0, .blocks = 6});
  city.settings.datasheet = Line{2, 1.4};
  const Outcome outcome = calibrate(city);
  Moments mean;
  Moments against_truth;
  for (std::size_t sensor = 0; sensor < 60; ++sensor) {
    const Calibration& record = outcome.calibrations[sensor];
    if (record.status != Status::kRelative) continue;
    mean.add(record.latest().offset, record.latest().gain);
    against_truth.add(std::log(record.latest().gain / city.truth[sensor].gain), 0);
  }
  EXPECT_GE(mean.weight(), 57);
  EXPECT_NEAR(mean.mean_x(), 2, 1e-9);
  EXPECT_NEAR(mean.mean_y(), 1.4, 1e-9);
  EXPECT_LT(std::sqrt(against_truth.xx() / against_truth.weight()), 0.05);
}

// Three sensors know each other well, and so do a fourth and the reference. The groups share a single cell.
TEST(Status, OneSharedCellTiesNothing) {
  for (const double noise_sd : {0.0, 0.3}) {
    Bench bench;
    bench.stand(bench.add_reference(), east_of_centre(0), days(0, 3), noise_sd);
    bench.stand(bench.add_sensor({1, 2}), east_of_centre(0), days(0, 3), noise_sd);
    for (int sensor = 0; sensor < 3; ++sensor)
      bench.stand(bench.add_sensor({4, 1.5 + 0.1 * sensor}), east_of_centre(9000), days(0, 3), noise_sd);
    for (const std::uint32_t sensor : {1, 2}) bench.read(sensor, on_day(5), east_of_centre(4000), 25);
    const Outcome outcome = calibrate(bench);
    EXPECT_EQ(outcome.calibrations[1].status, Status::kAbsolute);
    EXPECT_EQ(count_of(outcome, Status::kRelative), 3);
    ASSERT_EQ(outcome.advice.visits.size(), 1);
    EXPECT_THAT(outcome.advice.visits[0].group, testing::ElementsAre("sensor-2", "sensor-3", "sensor-4"));
    EXPECT_EQ(outcome.advice.visits[0].sensor, "sensor-2");
    EXPECT_EQ(outcome.advice.visits[0].reference, "sensor-0");
  }
}

TEST(Status, ASensorThatMetNobodyGetsItsPopulationsMean) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 2), 0.3);
  for (const double gain : {1.9, 2.0, 2.1})
    bench.stand(bench.add_sensor({5, gain}), east_of_centre(0), days(0, 2), 0.3);
  bench.stand(bench.add_sensor({5, 2}), {0, 0}, days(0, 2), 0.3);
  bench.stand(bench.add_sensor({5, 2}), {0, 0}, days(0, 2), 0.3);
  bench.add_sensor({});
  const Outcome outcome = calibrate(bench);
  EXPECT_EQ(count_of(outcome, Status::kUncalibrated), 3);
  EXPECT_NEAR(outcome.calibrations[4].latest().gain, 2, 0.05);
  EXPECT_EQ(outcome.calibrations[4].rendezvous, 0);
  EXPECT_THAT(outcome.calibrations[4].reason, HasSubstr("position"));
  EXPECT_THAT(outcome.calibrations[6].reason, HasSubstr("no value readings"));
}

TEST(Status, ACampaignWithoutReadingsIsAResultNotAnError) {
  Bench bench;
  EXPECT_EQ(calibrate(bench).failure, "");
  bench.add_reference();
  bench.add_sensor({});
  const Outcome outcome = calibrate(bench);
  EXPECT_EQ(outcome.calibrations.at(0).status, Status::kReference);
  EXPECT_EQ(outcome.calibrations.at(1).status, Status::kUncalibrated);
}

TEST(Status, ARoleCanBeLimitedToOtherQuantities) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 2), 0.3);
  bench.stand(bench.add_sensor({5, 2}), east_of_centre(0), days(0, 2), 0.3);
  bench.sensors[0].role_quantities = {"no2"};
  EXPECT_EQ(count_of(calibrate(bench), Status::kRelative), 2);
}

TEST(FixedSensors, AreInferredNearAStationAndNotClaimedFarFromIt) {
  City city = simulate_city({.bikes = 0, .balconies = 30, .stations = 4, .days = 14});
  for_rows(city, 0, {}, [&](std::size_t row) { city.readings.rows.lat[row] += 0.3; });
  const Outcome outcome = calibrate(city);
  EXPECT_EQ(outcome.calibrations[0].status, Status::kUncalibrated);
  EXPECT_THAT(outcome.calibrations[0].reason, HasSubstr("5000 m"));
  EXPECT_GE(count_of(outcome, Status::kInferred), 27);
  EXPECT_LT(error_of(city, outcome), 0.04);
}

TEST(FixedSensors, MixWithBikesAndSurviveSmallStepsInPosition) {
  City city = simulate_city({.bikes = 50, .balconies = 20, .days = 10, .blocks = 6});
  Random random(1);
  for (std::uint32_t balcony = 50; balcony < 70; ++balcony) {
    for_rows(city, balcony, days(4.5, 10),
             [&](std::size_t row) { city.readings.rows.lat[row] += random.uniform(0, 4e-4); });
  }
  const Outcome outcome = calibrate(city);
  EXPECT_GE(count_of(outcome, Status::kAbsolute), 50);
  EXPECT_GE(count_of(outcome, Status::kInferred), 3);
  EXPECT_LE(count_of(outcome, Status::kUncalibrated), 1);
  for (std::uint32_t balcony = 50; balcony < 70; ++balcony) EXPECT_LT(error_of(city, outcome, balcony), 0.1) << balcony;
}

TEST(FixedSensors, TakeTheirEnrolledPositionAsItWasAtTheTime) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 4), 0.3);
  bench.stand(bench.add_sensor({5, 2}), {}, days(0, 4), 0.3);
  bench.sensors[1].history = {{.position = east_of_centre(10)},
                              {.from_ms = on_day(2), .position = east_of_centre(50'000)}};
  const Calibration record = calibrate(bench).calibrations[1];
  EXPECT_EQ(record.status, Status::kAbsolute);
  EXPECT_EQ(record.rendezvous, 2 * 288);
}

}  // namespace
}  // namespace crowdcal
