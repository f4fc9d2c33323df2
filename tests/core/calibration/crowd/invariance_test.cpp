#include "tests/core/calibration/crowd/invariance.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace crowdcal {
namespace {

TEST_P(Invariance, Units) {
  for (const double unit : {1e-3, 37.7}) {
    City other = city;
    for (double& value : other.readings.rows.columns[0].values) value *= unit;
    expect_same(calibrate(other), unit, 1e-6);
  }
}

TEST_P(Invariance, OrderOfRowsAndSensorsAndRepeatedUploads) {
  Random random(GetParam());
  std::vector<std::size_t> order(city.ideal.size());
  std::ranges::iota(order, 0);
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
