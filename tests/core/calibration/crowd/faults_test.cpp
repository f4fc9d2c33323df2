#include <gmock/gmock.h>

#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

using testing::HasSubstr;

constexpr CityOptions kTown = {.bikes = 60, .days = 14, .blocks = 6};

void expect_fault(const Calibration& record, double from_day, double to_day, double slack_days) {
  ASSERT_EQ(record.faults.size(), 1);
  EXPECT_NEAR(record.faults[0].span.from_ms, on_day(from_day), slack_days * kDayMs);
  EXPECT_NEAR(record.faults[0].span.to_ms, on_day(to_day), slack_days * kDayMs);
}

TEST(Faults, StuckIndoorAndErraticSensorsAreNamedAndSpikesDoNoHarm) {
  CityOptions options = kTown;
  options.spike_share = 0.01;
  options.faulty = 6;
  const City city = simulate_city(options);
  const Outcome outcome = calibrate(city);
  EXPECT_EQ(count_of(outcome, Status::kFaulty), 6);
  for (std::size_t sensor = 0; sensor < 6; ++sensor) {
    EXPECT_THAT(outcome.calibrations[sensor].reason, HasSubstr(std::array{"Stuck", "indoors", "Erratic"}[sensor % 3]));
  }
  EXPECT_LT(error_of(city, outcome), 0.02);
  EXPECT_TRUE(std::isnan(corrected(city, outcome)[0]));
}

TEST(Faults, HavePeriodsOutsideWhichTheSensorIsUsed) {
  City city = simulate_city({.bikes = 60, .days = 28, .blocks = 6});
  Random random(2);
  const auto spoil = [&](std::uint32_t sensor, TimeSpan span, auto value) {
    for_rows(city, sensor, span, [&](std::size_t row) {
      raw_at(city, row) = value();
      city.ideal[row] = kMissing;
    });
  };
  spoil(0, days(4, 9), [] { return 999.9; });
  spoil(1, days(4, 9), [&] { return random.uniform(0, 150); });
  spoil(3, days(11, 28), [&] { return random.uniform(0, 150); });
  const Outcome outcome = calibrate(city);
  for (const std::uint32_t sensor : {0, 1}) {
    expect_fault(outcome.calibrations[sensor], 4, 9, 1.5);
    EXPECT_EQ(outcome.calibrations[sensor].status, Status::kAbsolute);
  }
  EXPECT_EQ(outcome.calibrations[3].status, Status::kFaulty);
  for (const std::uint32_t sensor : {0, 1, 3}) EXPECT_LT(error_of(city, outcome, sensor), 0.08) << sensor;
}

TEST(Faults, ASensorIsNotBlamedForItsOnlyPeer) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 8), 0.5);
  bench.stand(bench.add_sensor({2, 1.5}), east_of_centre(0), days(0, 8), 1);
  bench.stand(bench.add_sensor({2, 1.5}), east_of_centre(0), days(0, 8), 1);
  for_rows(bench, 2, days(3, 5), [&](std::size_t row) { raw_at(bench, row) = bench.random.uniform(0, 150); });
  const Outcome outcome = calibrate(bench);
  EXPECT_THAT(outcome.calibrations[0].faults, testing::IsEmpty());
  EXPECT_THAT(outcome.calibrations[1].faults, testing::IsEmpty());
  expect_fault(outcome.calibrations[2], 3, 5, 0.05);
}

TEST(Faults, AReferenceThatDisagreesWithEverythingIsSetAsideForThatPeriod) {
  for (const int stations : {1, 3}) {
    CityOptions options = kTown;
    options.stations = stations;
    City city = simulate_city(options);
    for_rows(city, 60, days(5, 9), [&](std::size_t row) { raw_at(city, row) *= 0.3; });
    const Outcome outcome = calibrate(city);
    expect_fault(outcome.calibrations[60], 5, 9, 0.5);
    EXPECT_EQ(outcome.calibrations[60].status, Status::kReference);
    EXPECT_THAT(outcome.warnings, testing::Contains(HasSubstr("set aside for a period: station-0")));
    EXPECT_LT(error_of(city, outcome), 0.025);
  }
}

// Only a few brief peaks vary at all, so a fit that screened them out would know nothing of the gain.
TEST(Faults, RealPeaksAreSignal) {
  Bench bench;
  bench.air = [](std::int64_t time_ms) { return time_ms % (5 * kHourMs) == 2 * kMinuteMs ? 400 : 10; };
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 5), 0.5, kMinuteMs);
  bench.stand(bench.add_sensor({3, 1.6}), east_of_centre(0), days(0, 5), 0.5, kMinuteMs);
  const Calibration record = calibrate(bench).calibrations[1];
  EXPECT_EQ(record.status, Status::kAbsolute);
  EXPECT_NEAR(record.latest().gain, 1.6, 0.01);
}

TEST(Faults, SaturatedReadingsAreNeitherFittedNorCorrected) {
  Bench bench;
  bench.settings.valid_range = {0, 49.9};
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 7), 0.2);
  bench.stand(bench.add_sensor({0, 2}), east_of_centre(0), days(0, 7), 0.2);
  for_rows(bench, 1, {}, [&](std::size_t row) { raw_at(bench, row) = std::min(raw_at(bench, row), 50.0); });
  const Outcome outcome = calibrate(bench);
  EXPECT_NEAR(outcome.calibrations[1].latest().gain, 2, 0.02);
  const std::vector<double> values = corrected(bench, outcome);
  for_rows(bench, 1, {}, [&](std::size_t row) { ASSERT_EQ(std::isnan(values[row]), raw_at(bench, row) > 49.9); });
}

// Both bikes have passed the station 24 times. In the garage, one lies by the door and reads 1.5 more all night.
TEST(Encounters, ANightInAGarageCountsForLittle) {
  Bench bench;
  bench.add_reference();
  for (const std::uint32_t bike : {1, 2}) {
    bench.add_sensor({2, 1.5});
    for (int pass = 0; pass < 24; ++pass) {
      const std::int64_t time_ms = on_day(pass / 2.0) + bike * kHourMs;
      const double level = bench.random.uniform(8, 40);
      bench.read(0, time_ms, east_of_centre(0), bench.random.normal(level, 0.7));
      bench.read(bike, time_ms, east_of_centre(0), bench.random.normal(level, 0.7));
    }
    for (std::int64_t time_ms = on_day(13); time_ms < on_day(13.5); time_ms += 5 * kMinuteMs) {
      bench.read(bike, time_ms, east_of_centre(3000), bench.random.normal(20 + 1.5 * bike, 0.7));
    }
  }
  const Outcome outcome = calibrate(bench);
  const double apart = outcome.calibrations[1].latest().to_true(32) - outcome.calibrations[2].latest().to_true(32);
  EXPECT_LT(std::abs(apart), 0.7);  // Counted by the window, the garage would make it 1.4.
}

TEST(Encounters, AMonthBesideAStationCountsForMuch) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 30), 2, kMinuteMs);
  bench.stand(bench.add_sensor({2, 1.5}), east_of_centre(0), days(0, 30), 2, kMinuteMs);
  const Calibration record = calibrate(bench).calibrations[1];
  EXPECT_LT(record.gain_sd, 0.01);
  EXPECT_NEAR(record.latest().gain, 1.5, 3 * record.gain_sd);
}

}  // namespace
}  // namespace crowdcal
