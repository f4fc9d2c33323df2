#include <gmock/gmock.h>

#include "core/support/statistics.hpp"
#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr std::uint32_t kBikes = 60;
constexpr std::uint32_t kFollowed = 0;

// One volunteer who knows where everybody was and what the air held there, and may send anything.
class OneLiar : public testing::TestWithParam<std::uint64_t> {
 protected:
  OneLiar() {
    city.readings.sensor_names.emplace_back("liar");
    city.sensors.push_back({.name = "liar"});
  }

  // Sends tell(the air, the row) from the place and time of each of those sensors' readings.
  void follow(std::uint32_t first, std::uint32_t last, const std::function<double(double, std::size_t)>& tell) {
    for (std::size_t row = 0; row < honest.ideal.size(); ++row) {
      const std::uint32_t sensor = honest.readings.sensor[row];
      if (sensor < first || sensor >= last) continue;
      const double air = sensor < kBikes ? honest.ideal[row] : honest.readings.rows.columns[0].values[row];
      city.readings.sensor.push_back(honest.sensors.size());
      city.readings.rows.append(honest.readings.rows, row, row + 1);
      city.readings.rows.time_ms.back() += sensor;
      raw_at(city, city.ideal.size()) = tell(air, row);
      city.ideal.push_back(kMissing);
    }
  }
  void follow(std::uint32_t first, std::uint32_t last, double factor) {
    follow(first, last, [&](double air, std::size_t /*row*/) { return factor * air; });
  }
  void follow_stations(double factor) { follow(kBikes, honest.sensors.size(), factor); }

  // The typical sensor is as good as before. Nearly each is within 6% in usual air, or else its error bars say so.
  void expect_no_harm() const {
    constexpr double kAir = 20;
    const Outcome outcome = calibrate(city);
    std::vector<std::uint32_t> far_off;
    EXPECT_LT(error_of(city, outcome), error_of(honest, before) + 0.035);
    EXPECT_GE(count_of(outcome, Status::kAbsolute) + 1, count_of(before, Status::kAbsolute));
    for (std::uint32_t sensor = 0; sensor < honest.sensors.size(); ++sensor) {
      const Calibration& found = outcome.calibrations[sensor];
      const double raw_sd = std::sqrt(square(found.offset_sd) + square(kAir * found.gain_sd) +
                                      2 * found.offset_gain_correlation * found.offset_sd * kAir * found.gain_sd);
      EXPECT_TRUE(found.faults.empty()) << sensor;
      const double level = found.latest().to_true(honest.truth[sensor].offset + kAir * honest.truth[sensor].gain);
      if (std::abs(level - kAir) > std::max(0.06 * kAir, 3 * raw_sd / found.latest().gain)) far_off.push_back(sensor);
    }
    // The liar does use up the lonely visits that would have steadied a rider on the edge of the crowd.
    EXPECT_LE(far_off.size(), kBikes / 20);
    EXPECT_THAT(far_off, Not(Contains(kFollowed)));
  }

  const City honest = simulate_city({.seed = GetParam(), .bikes = kBikes, .days = 10, .blocks = 5});
  const Outcome before = calibrate(honest);
  City city = honest;
};

TEST_P(OneLiar, IsNotSeenWhereThereIsNone) { EXPECT_THAT(before.warnings, Not(Contains(HasSubstr("contradicted")))); }

TEST_P(OneLiar, WhoAgreesWithTheStationsAndMisleadsTheCrowd) {
  for (const double factor : {0.85, 1.3, 3.0}) {
    SCOPED_TRACE(factor);
    const City clean = city;
    follow_stations(1);
    follow(0, kBikes, factor);
    expect_no_harm();
    city = clean;
  }
}

TEST_P(OneLiar, WhoFollowsOneRider) {
  follow_stations(1);
  follow(kFollowed + 1, kBikes / 2, 1);
  follow(kFollowed, kFollowed + 1, 1.3);
  expect_no_harm();
}

TEST_P(OneLiar, WhoTellsHalfOfTheRidersOneThingAndHalfAnother) {
  follow(0, kBikes / 2, 0.8);
  follow(kBikes / 2, kBikes, 1.2);
  expect_no_harm();
}

TEST_P(OneLiar, WhoLiesOnlyOfPeaks) {
  follow_stations(1);
  follow(0, kBikes, [](double air, std::size_t /*row*/) { return 20 + 1.4 * (air - 20); });
  expect_no_harm();
}

TEST_P(OneLiar, WhoBeginsToLieLate) {
  follow_stations(1);
  follow(0, kBikes,
         [&](double air, std::size_t row) { return honest.readings.rows.time_ms[row] < on_day(7) ? air : 1.3 * air; });
  expect_no_harm();
}

TEST_P(OneLiar, WhoseOwnGainKeepsChangingFramesNobody) {
  const auto gain = [&](std::size_t row) { return day_of(honest.readings.rows.time_ms[row]) / 2 % 2 == 0 ? 1.0 : 3.0; };
  follow(kBikes, honest.sensors.size(), [&](double air, std::size_t row) { return gain(row) * air; });
  follow(0, kBikes / 3, [&](double air, std::size_t row) { return 1.5 * gain(row) * air; });
  expect_no_harm();
}

TEST_P(OneLiar, WhoFloodsTheTownWithNoise) {
  Random random(GetParam());
  follow(0, honest.sensors.size(), [&](double /*air*/, std::size_t /*row*/) { return random.uniform(0, 1e4); });
  expect_no_harm();
}

INSTANTIATE_TEST_SUITE_P(Seeds, OneLiar, testing::Values(1, 2));

// A phone that stays an hour at each place in turn, and is right at the station.
TEST(AVisitorOfBalconies, IsBelievedUnlessTheirDistrictIsFarAgainstIt) {
  for (const double factor : {1.0, 2.0}) {
    Bench bench;
    bench.stand(bench.add_reference(), east_of_centre(0), days(0, 10), 0.3);
    for (int place = 1; place <= 12; ++place)
      bench.stand(bench.add_sensor({3, 1.5}), east_of_centre(300 * place), days(0, 10), 0.5);
    const std::uint32_t phone = bench.add_sensor({});
    for (std::int64_t time_ms = on_day(0); time_ms < on_day(10); time_ms += 5 * kMinuteMs) {
      const std::int64_t place = time_ms / kHourMs % 13;
      bench.read(phone, time_ms, east_of_centre(300.0 * place),
                 (place == 0 ? 1 : factor) * bench.random.normal(bench.air(time_ms), 0.3));
    }
    const Outcome outcome = calibrate(bench);
    EXPECT_EQ(count_of(outcome, Status::kInferred), factor == 1 ? 0 : 12);
    for (int place = 1; place <= 12; ++place)
      EXPECT_NEAR(outcome.calibrations[place].latest().gain, 1.5, 0.1) << factor;
  }
}

}  // namespace
}  // namespace crowdcal
