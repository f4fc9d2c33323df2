#pragma once

#include <gtest/gtest.h>

#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {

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

}  // namespace crowdcal
