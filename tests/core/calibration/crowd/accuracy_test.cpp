#include <gmock/gmock.h>

#include <utility>

#include "core/support/statistics.hpp"
#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

TEST(Auto, CalibratesACityToAFewPercent) {
  const City city = simulate_city({});
  const Outcome outcome = calibrate(city);
  EXPECT_GT(median_error(city, city.readings.rows.columns[0].values), 0.4);
  EXPECT_LT(error_of(city, outcome), 0.025);
  EXPECT_GE(count_of(outcome, Status::kAbsolute), 95);
  EXPECT_THAT(outcome.warnings, testing::IsEmpty());
}

TEST(Auto, IsExactWithoutNoiseAlongAChainOfTwoHundredHops) {
  Bench bench;
  bench.add_reference();
  for (std::uint32_t sensor = 1; sensor <= 200; ++sensor) {
    bench.add_sensor({bench.random.normal(3, 3), bench.random.uniform(0.7, 2)});
    for (int meeting = 0; meeting < 4; ++meeting) {
      const std::int64_t time_ms = on_day(meeting) + sensor * 5 * kMinuteMs;
      const double level = bench.random.uniform(5, 15) + 15 * meeting;
      for (const std::uint32_t party : {sensor - 1, sensor})
        bench.read(party, time_ms, east_of_centre(1000 * sensor), level);
    }
  }
  const Outcome outcome = calibrate(bench);
  for (int sensor = 1; sensor <= 200; ++sensor) {
    const Calibration& record = outcome.calibrations[sensor];
    ASSERT_NEAR(record.latest().gain, bench.truth[sensor].gain, 1e-7);
    ASSERT_EQ(record.status, Status::kAbsolute);
    EXPECT_EQ(record.hops, sensor);
  }
}

TEST(Auto, ThreeExactReadingsBesideAReferenceAreEnough) {
  Bench bench;
  bench.add_reference();
  bench.add_sensor({3, 2});
  for (const int step : {0, 1, 2}) {
    for (const std::uint32_t sensor : {0, 1})
      bench.read(sensor, kStartMs + step * 10 * kMinuteMs, east_of_centre(0), 10 + 10 * step);
  }
  const Calibration record = calibrate(bench).calibrations[1];
  EXPECT_EQ(record.status, Status::kAbsolute);
  EXPECT_NEAR(record.latest().gain, 2, 1e-7);
  EXPECT_NEAR(record.latest().offset, 3, 1e-6);
  EXPECT_EQ(record.fitted_range, (Range{23, 63}));
}

TEST(Auto, ErrorBarsHold) {
  std::vector<double> scores;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    const City city = simulate_city({.seed = seed, .bikes = 50, .blocks = 6});
    const Outcome outcome = calibrate(city);
    for (std::size_t sensor = 0; sensor < 50; ++sensor) {
      const Calibration& record = outcome.calibrations[sensor];
      if (record.status != Status::kAbsolute) continue;
      scores.push_back(std::abs(record.latest().gain - city.truth[sensor].gain) / record.gain_sd);
      scores.push_back(std::abs(record.latest().offset - city.truth[sensor].offset) / record.offset_sd);
    }
  }
  ASSERT_GT(scores.size(), 700);
  EXPECT_LT(quantile(scores, 0.9), 1.96);
  EXPECT_GT(quantile(scores, 0.5), 0.45);
}

// An even split would put the gain near 2 * sqrt(1 + 64 / (5 * 70)), 9% too high.
TEST(Auto, RepeatsShowWhichOfAPairIsTheNoisyOne) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 14), 0.1, kMinuteMs);
  bench.stand(bench.add_sensor({3, 2}), east_of_centre(5), days(0, 14), 8, kMinuteMs);
  EXPECT_NEAR(calibrate(bench).calibrations[1].latest().gain, 2, 0.04);
}

TEST(Auto, SensorsOfAnyUnitsShareACampaign) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 4), 0.5);
  for (const Line line : {Line{-400, 210}, Line{0.002, 0.001}, Line{1, 1.2}, Line{2, 0.9}})
    bench.stand(bench.add_sensor(line), east_of_centre(5), days(0, 4), 1);
  const Outcome outcome = calibrate(bench);
  for (std::size_t sensor = 1; sensor <= 4; ++sensor)
    EXPECT_NEAR(outcome.calibrations[sensor].latest().gain / bench.truth[sensor].gain, 1, 0.02);
}

TEST(Auto, TemperaturesCrossZeroAndPressuresLieFarFromIt) {
  for (const double shift : {-20.0, 1000.0}) {
    Bench bench;
    bench.air = [shift, air = bench.air](std::int64_t time_ms) { return air(time_ms) + shift; };
    bench.stand(bench.add_reference(), east_of_centre(0), days(0, 4), 0.1);
    for (const Line line : {Line{-2, 1.1}, Line{1.5, 0.93}})
      bench.stand(bench.add_sensor(line), east_of_centre(5), days(0, 4), 0.3);
    const Outcome outcome = calibrate(bench);
    EXPECT_EQ(count_of(outcome, Status::kAbsolute), 2);
    const std::vector<double> values = corrected(bench, outcome);
    for (std::size_t row = values.size() / 2; row < values.size(); ++row)
      ASSERT_NEAR(values[row], bench.ideal[row], 0.15) << shift;
  }
}

// The reference reports each window's energy mean. The phone samples quiet and loud moments, whose plain mean is 7 dB
// less.
TEST(Auto, NoiseIsAveragedByEnergyAndKeepsAGainOfOne) {
  Bench bench;
  bench.settings.response = Response::kOffset;
  bench.settings.scale = Scale::kDecibel;
  bench.add_reference();
  bench.add_sensor({-6, 1});
  for (std::int64_t time_ms = on_day(0); time_ms < on_day(1); time_ms += 5 * kMinuteMs) {
    const double quiet = bench.random.uniform(45, 55);
    bench.read(0, time_ms, east_of_centre(0), bench.random.normal(quiet + 10 * std::log10(101.0 / 2), 0.3));
    for (int second = 0; second < 6; ++second)
      bench.read(1, time_ms + 1000 * second, east_of_centre(5), quiet + 20 * (second % 2));
  }
  const Calibration record = calibrate(bench).calibrations[1];
  EXPECT_EQ(record.status, Status::kAbsolute);
  EXPECT_EQ(record.latest().gain, 1);
  EXPECT_EQ(record.gain_sd, 0);
  EXPECT_NEAR(record.latest().offset, -6, 0.08);
}

TEST(Auto, AReferenceMayMove) {
  City city = simulate_city({.bikes = 60, .stations = 0, .blocks = 6});
  for (std::uint32_t van = 0; van < 4; ++van) {
    city.sensors[van].role = Role::kReference;
    for_rows(city, van, {}, [&](std::size_t row) { raw_at(city, row) = std::exchange(city.ideal[row], kMissing); });
  }
  EXPECT_LT(error_of(city, calibrate(city)), 0.03);
}

TEST(Auto, WorksAcrossTheDateLineAndNearAPole) {
  for (const Position centre : {Position{-16.8, 180}, Position{89.5, -179.9}}) {
    const City city = simulate_city({.bikes = 60, .blocks = 6, .centre = centre});
    EXPECT_LT(error_of(city, calibrate(city)), 0.03) << centre.lat;
  }
}

TEST(Auto, SaysWhyItStopped) {
  City city = simulate_city({.bikes = 5, .days = 1});
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(calibrate(MemorySource(city.readings), city.sensors, city.settings, {.stop = stop.get_token()}).failure,
            "The run was stopped.");
  city.settings.window_s = 0;
  EXPECT_THAT(calibrate(city).failure, testing::HasSubstr("window_s"));
}

}  // namespace
}  // namespace crowdcal
