#include <gtest/gtest.h>

#include "tests/core/calibration/crowd/invariance.hpp"

namespace crowdcal {
namespace {

using Threads = Invariance;

TEST_P(Threads, ChangeNothing) { expect_same(calibrate(city, 5), 1, 0); }

TEST(ThreadsInALargeCity, ChangeNothing) {
  const City city = simulate_city({.bikes = 400, .days = 5, .blocks = 10});
  const Outcome alone = calibrate(city, 1);
  ASSERT_GT(alone.rendezvous, 20'000) << "too small for the fit to share out its sums";
  EXPECT_EQ(corrected(city, alone), corrected(city, calibrate(city, 3)));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Threads, testing::Values(1, 2, 3));

}  // namespace
}  // namespace crowdcal
