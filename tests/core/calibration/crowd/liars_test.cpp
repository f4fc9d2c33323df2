#include <gmock/gmock.h>

#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

// A reference and four sensors with a gain of 1.5, side by side for two weeks.
void colocate(Bench& bench) {
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 14), 0.4);
  for (int sensor = 0; sensor < 4; ++sensor) bench.stand(bench.add_sensor({3, 1.5}), east_of_centre(0), days(0, 14), 1);
}

void scale(City& city, std::uint32_t sensor, TimeSpan span, double factor) {
  for_rows(city, sensor, span, [&](std::size_t row) { raw_at(city, row) *= factor; });
}

TEST(WrongReferences, TwoOverruleAThirdWhicheverIsBusiest) {
  for (std::uint32_t liar = 50; liar < 53; ++liar) {
    City city = simulate_city({.bikes = 50, .days = 14, .blocks = 4});
    scale(city, liar, {}, 0.5);
    const Outcome outcome = calibrate(city);
    for (std::uint32_t station = 50; station < 53; ++station)
      EXPECT_EQ(outcome.calibrations[station].faults.empty(), station != liar);
    EXPECT_LT(error_of(city, outcome), 0.03) << liar;
  }
}

TEST(WrongReferences, OfTwoThatDisagreeNeitherIsBlamedAndNothingIsClaimed) {
  City city = simulate_city({.bikes = 50, .stations = 2, .days = 14, .blocks = 4});
  scale(city, 50, {}, 0.5);
  const Outcome outcome = calibrate(city);
  EXPECT_EQ(count_of(outcome, Status::kReference), 2);
  EXPECT_EQ(count_of(outcome, Status::kAbsolute), 0);
  EXPECT_THAT(outcome.warnings, Contains(HasSubstr("references disagree")));
}

TEST(WrongReferences, AStepThatEverySensorSharesIsTheReferences) {
  for (const double factor : {0.5, 2.0}) {
    Bench bench;
    colocate(bench);
    scale(bench, 0, days(9, 14), factor);
    const Outcome outcome = calibrate(bench);
    EXPECT_EQ(outcome.calibrations[0].status, Status::kFaulty);
    EXPECT_NEAR(outcome.calibrations[1].latest().gain, 1.5, 0.03) << factor;
  }
}

TEST(WrongReferences, AnErraticOneIsFoundByASingleSensor) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 10), 0.4);
  bench.stand(bench.add_sensor({3, 1.5}), east_of_centre(0), days(0, 10), 1);
  for_rows(bench, 0, days(7, 10), [&](std::size_t row) { raw_at(bench, row) = bench.random.uniform(0, 80); });
  const Outcome outcome = calibrate(bench);
  EXPECT_EQ(outcome.calibrations[0].status, Status::kFaulty);
  EXPECT_THAT(outcome.calibrations[1].faults, IsEmpty());
  EXPECT_NEAR(outcome.calibrations[1].latest().gain, 1.5, 0.05);
}

TEST(WildValues, OneOfAnySizeChangesNothing) {
  for (const double wild : {65'535.0, 4'294'967'295.0, 1e30, -3.4e38}) {
    for (const std::uint32_t sensor : {0, 1}) {
      Bench bench;
      bench.stand(bench.add_reference(), east_of_centre(0), days(0, 4), 0.4);
      bench.stand(bench.add_sensor({3, 1.5}), east_of_centre(0), days(0, 4), 1);
      const Calibration clean = calibrate(bench).calibrations[1];
      raw_at(bench, sensor * 4 * 288 + 500) = wild;
      const Calibration found = calibrate(bench).calibrations[1];
      EXPECT_NEAR(found.latest().gain, clean.latest().gain, clean.gain_sd / 2) << wild;
      EXPECT_NEAR(found.gain_sd, clean.gain_sd, clean.gain_sd / 5) << wild;
    }
  }
}

TEST(Clipping, AtAFloorOrACeilingIsNeitherFittedNorCalledStuck) {
  Bench bench;
  colocate(bench);
  for_rows(bench, 1, {}, [&](std::size_t row) { raw_at(bench, row) = std::max(raw_at(bench, row), 33.0); });
  for_rows(bench, 2, {}, [&](std::size_t row) { raw_at(bench, row) = std::min(raw_at(bench, row), 38.0); });
  for_rows(bench, 3, {}, [&](std::size_t row) { raw_at(bench, row) = 10 * std::round(raw_at(bench, row) / 10); });
  const Outcome outcome = calibrate(bench);
  for (const std::uint32_t sensor : {1, 2, 3}) {
    EXPECT_THAT(outcome.calibrations[sensor].faults, IsEmpty());
    EXPECT_NEAR(outcome.calibrations[sensor].latest().gain, 1.5, 0.05) << sensor;
  }
}

TEST(Jumps, InGainAloneAreFoundEvenOnTheLastDay) {
  for (const double day : {7.0, 13.0}) {
    Bench bench;
    colocate(bench);
    scale(bench, 1, days(day, 14), 2);
    const Calibration record = calibrate(bench).calibrations[1];
    ASSERT_EQ(record.periods.size(), 2) << day;
    EXPECT_NEAR(record.periods[1].from_ms, on_day(day), kHourMs);
    EXPECT_NEAR(record.periods[0].knots[0].line.gain, 1.5, 0.03);
    EXPECT_NEAR(record.latest().gain, 3, 0.2);
  }
}

TEST(Covariates, OneThatNobodySendsIsReported) {
  Bench bench;
  colocate(bench);
  bench.settings.covariates = {"humdity"};
  EXPECT_THAT(calibrate(bench).warnings, Contains(HasSubstr("No reading has the covariate humdity")));
}

}  // namespace
}  // namespace crowdcal
