#include <gtest/gtest.h>

#include <numeric>

#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

// A city with a bit of everything, so that every decision of the method is taken.
class Invariance : public testing::TestWithParam<std::uint64_t> {
 protected:
  const City city = simulate_city({.seed = GetParam(),
                                   .bikes = 30,
                                   .balconies = 6,
                                   .days = 10,
                                   .blocks = 4,
                                   .spike_share = 0.01,
                                   .faulty = 3,
                                   .drifting = 10,
                                   .humid = true});
  const Outcome expected = calibrate(city);

  void expect_same(const Outcome& outcome, double unit, double tolerance) const {
    for (const Calibration& wanted : expected.calibrations) {
      const Calibration& found = *std::ranges::find(outcome.calibrations, wanted.sensor, &Calibration::sensor);
      EXPECT_EQ(found.status, wanted.status) << wanted.sensor;
      EXPECT_NEAR(found.latest().gain, wanted.latest().gain, tolerance) << wanted.sensor;
      EXPECT_NEAR(found.latest().offset / unit, wanted.latest().offset, 20 * tolerance) << wanted.sensor;
      EXPECT_NEAR(found.gain_sd, wanted.gain_sd, tolerance) << wanted.sensor;
    }
  }
};

TEST_P(Invariance, Units) {
  for (const double unit : {1e-3, 37.7}) {
    City other = city;
    for (double& value : other.readings.rows.columns[0].values) value *= unit;
    expect_same(calibrate(other), unit, 1e-6);
  }
}

TEST_P(Invariance, Threads) { expect_same(calibrate(city, 5), 1, 0); }

TEST(InvarianceOfALargeCity, Threads) {
  const City city = simulate_city({.bikes = 400, .days = 5, .blocks = 10});
  const Outcome alone = calibrate(city, 1);
  ASSERT_GT(alone.rendezvous, 20'000) << "too small for the fit to share out its sums";
  EXPECT_EQ(corrected(city, alone), corrected(city, calibrate(city, 3)));
}

TEST_P(Invariance, OrderOfRowsAndSensorsAndRepeatedUploads) {
  Random random(GetParam());
  std::vector<std::size_t> order(city.ideal.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t repeat = 0; repeat < 500; ++repeat) order.push_back(random.below(city.ideal.size()));
  for (std::size_t index = 1; index < order.size(); ++index) std::swap(order[index], order[random.below(index + 1)]);
  City other{.settings = city.settings, .sensors = {city.sensors.rbegin(), city.sensors.rend()}};
  other.readings.sensor_names.assign(city.readings.sensor_names.rbegin(), city.readings.sensor_names.rend());
  for (const std::size_t row : order) {
    other.readings.sensor.push_back(city.sensors.size() - 1 - city.readings.sensor[row]);
    other.readings.rows.append(city.readings.rows, row, row + 1);
  }
  expect_same(calibrate(other), 1, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Invariance, testing::Values(1, 2, 3));

}  // namespace
}  // namespace crowdcal
