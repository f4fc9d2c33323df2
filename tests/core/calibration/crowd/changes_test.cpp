#include <gmock/gmock.h>

#include "core/support/statistics.hpp"
#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

constexpr CityOptions kMonthInTown = {.bikes = 50, .days = 28, .blocks = 6};

bool drifts(const Calibration& record) { return record.periods.back().knots.size() > 1; }

TEST(Drift, IsFollowedUnaskedAndPastReadingsGetTheirOwnTimesParameters) {
  CityOptions options = kMonthInTown;
  options.drifting = 50;
  const City city = simulate_city(options);
  const Outcome outcome = calibrate(city);
  EXPECT_LT(error_of(city, outcome), 0.02);
  EXPECT_GE(std::ranges::count_if(outcome.calibrations, drifts), 48);
}

TEST(Drift, ThatAllSensorsShareIsSeenAgainstTheReferences) {
  City city = simulate_city(kMonthInTown);
  for (std::uint32_t sensor = 0; sensor < 50; ++sensor) {
    for_rows(city, sensor, {}, [&](std::size_t row) {
      raw_at(city, row) *= 1 - 0.25 * static_cast<double>(city.readings.rows.time_ms[row] - kStartMs) / (28 * kDayMs);
    });
  }
  EXPECT_LT(error_of(city, calibrate(city)), 0.02);
}

TEST(Drift, OfAFewSensorsIsFoundWithinTenDays) {
  const Outcome outcome = calibrate(simulate_city({.days = 10, .drifting = 8}));
  const std::span<const Calibration> records = outcome.calibrations;
  EXPECT_GE(std::ranges::count_if(records.subspan(92, 8), drifts), 4);
  EXPECT_LE(std::ranges::count_if(records.first(92), drifts), 2);
}

TEST(Drift, CostsSteadySensorsNothing) {
  EXPECT_LE(std::ranges::count_if(calibrate(simulate_city(kMonthInTown)).calibrations, drifts), 1);
}

TEST(Jumps, ThatNobodyDeclaredAreFound) {
  City city = simulate_city(kMonthInTown);
  for_rows(city, 0, days(12, 28), [&](std::size_t row) { raw_at(city, row) *= 1.4; });
  for_rows(city, 1, days(20, 28), [&](std::size_t row) { raw_at(city, row) = 0.4 * raw_at(city, row) + 2; });
  const Outcome outcome = calibrate(city);
  for (const std::uint32_t sensor : {0, 1}) {
    const Calibration& record = outcome.calibrations[sensor];
    ASSERT_EQ(record.periods.size(), 2);
    EXPECT_FALSE(record.periods[1].declared);
    EXPECT_NEAR(record.periods[1].from_ms, on_day(sensor == 0 ? 12 : 20), 1.5 * kDayMs);
    EXPECT_THAT(record.faults, testing::IsEmpty());
    EXPECT_LT(error_of(city, outcome, sensor), 0.06);
  }
  for (std::size_t sensor = 2; sensor < 50; ++sensor) EXPECT_EQ(outcome.calibrations[sensor].periods.size(), 1);
}

TEST(Jumps, ADeclaredSwapStartsAfreshAndEndsAFault) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 6), 0.3);
  bench.stand(bench.add_sensor({2, 1.5}), east_of_centre(0), days(0, 6), 0.3);
  for_rows(bench, 1, days(2, 3), [&](std::size_t row) { raw_at(bench, row) = 7; });
  for_rows(bench, 1, days(3, 6), [&](std::size_t row) { raw_at(bench, row) *= 1.04; });
  bench.sensors[1].history = {{.from_ms = on_day(3), .new_hardware = true}};
  Calibration record = calibrate(bench).calibrations[1];
  ASSERT_EQ(record.periods.size(), 2);
  EXPECT_NEAR(record.periods[0].knots[0].line.gain, 1.5, 0.01);
  EXPECT_NEAR(record.latest().gain, 1.56, 0.01);
  EXPECT_EQ(record.faults.at(0).span.to_ms, on_day(3));

  bench.sensors[1].history.push_back({.from_ms = on_day(7), .new_hardware = true});
  record = calibrate(bench).calibrations[1];
  EXPECT_EQ(record.status, Status::kUncalibrated);
  EXPECT_EQ(record.status_at(on_day(5)), Status::kAbsolute);
}

constexpr CityOptions kDampTown = {.bikes = 70, .days = 14, .blocks = 6, .humid = true};

TEST(Covariates, HumidityIsLearned) {
  City city = simulate_city(kDampTown);
  EXPECT_LT(error_of(city, calibrate(city)), 0.025);
  city.settings.covariates.clear();
  EXPECT_GT(error_of(city, calibrate(city)), 0.06);
}

TEST(Covariates, EachModelHasItsOwnCurve) {
  City city = simulate_city(kDampTown);
  for (std::uint32_t sensor = 0; sensor < 70; sensor += 2) {
    city.sensors[sensor].history = {{.model = "heated inlet"}};
    for_rows(city, sensor, {}, [&](std::size_t row) {
      raw_at(city, row) = city.truth[sensor].offset + city.truth[sensor].gain * city.ideal[row];
    });
  }
  const Outcome outcome = calibrate(city);
  EXPECT_LT(error_of(city, outcome), 0.025);
  const auto rise = [&](std::size_t sensor) {
    const std::vector<double>& log_gain = outcome.calibrations[sensor].periods[0].covariates.at(0).log_gain;
    return log_gain[log_gain.size() - 3] - log_gain[1];
  };
  EXPECT_NEAR(rise(0), 0, 0.1);
  EXPECT_GT(rise(1), 0.4);
}

TEST(Covariates, StuckImpossibleAndAbsentOnesCountAsMissing) {
  City city = simulate_city(kDampTown);
  std::vector<double>& humidity = city.readings.rows.columns[1].values;
  for_rows(city, 0, {}, [&](std::size_t row) { humidity[row] = 99.9; });
  for_rows(city, 1, {}, [&](std::size_t row) { humidity[row] = -40; });
  for_rows(city, 2, {}, [&](std::size_t row) { humidity[row] = kMissing; });
  const Outcome outcome = calibrate(city);
  ASSERT_EQ(outcome.calibrations[0].stuck_covariates.size(), 1);
  EXPECT_EQ(outcome.calibrations[0].stuck_covariates[0].value, 99.9);
  EXPECT_THAT(outcome.warnings,
              testing::IsSupersetOf({testing::HasSubstr("stuck covariate was counted as missing: bike-000."),
                                     testing::HasSubstr("were counted as missing: bike-001.")}));
  EXPECT_LT(error_of(city, outcome), 0.04);
  // Their damp readings cannot be mended, but the usual ones are right.
  const std::vector<double> values = corrected(city, outcome);
  for (const std::uint32_t sensor : {0, 1, 2}) {
    std::vector<double> ratios;
    for_rows(city, sensor, {}, [&](std::size_t row) { ratios.push_back(values[row] / city.ideal[row]); });
    EXPECT_NEAR(median(ratios), 1, 0.12) << sensor;
  }
}

TEST(Covariates, AnyNamedNumberMayShiftTheOffset) {
  Bench bench;
  bench.settings.covariates = {"volts"};
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 7), 0.3);
  bench.stand(bench.add_sensor({2, 1.5}), east_of_centre(0), days(0, 7), 0.3);
  std::vector<double>& volts = bench.readings.rows.column("volts").values;
  for_rows(bench, 1, {}, [&](std::size_t row) {
    volts[row] = 3.7 + 0.4 * std::sin(static_cast<double>(row) / 37);
    raw_at(bench, row) += 15 * (volts[row] - 3.7);
  });
  EXPECT_LT(error_of(bench, calibrate(bench)), 0.01);
}

}  // namespace
}  // namespace crowdcal
