#include <gmock/gmock.h>

#include "core/scene/meetings.hpp"
#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

using testing::Contains;
using testing::HasSubstr;

Meetings meetings_of(const City& city, unsigned threads = 1) {
  return collect_meetings(MemorySource(city.readings), city.sensors, city.settings, {.threads = threads});
}

TEST(Thinning, KeepsNearTheLimitAndStillCalibratesEverybody) {
  City city = simulate_city({.bikes = 150, .days = 14, .blocks = 6});
  const std::size_t all = meetings_of(city).attendances.size();
  const Outcome whole = calibrate(city);
  city.settings.max_visits = all / 4;
  const Meetings kept = meetings_of(city);
  EXPECT_NEAR(kept.attendances.size(), all / 4.0, all / 40.0);
  EXPECT_EQ(kept.attendances.size() + kept.dropped_visits, all);

  const Outcome thinned = calibrate(city);
  EXPECT_THAT(thinned.notes, Contains(HasSubstr("max_visits")));
  EXPECT_EQ(count_of(thinned, Status::kAbsolute), 150);
  EXPECT_LT(error_of(city, thinned), 2.2 * error_of(city, whole));
  EXPECT_EQ(thinned.rendezvous, whole.rendezvous);
  for (std::size_t sensor = 0; sensor < city.sensors.size(); ++sensor)
    EXPECT_EQ(thinned.calibrations[sensor].rendezvous, whole.calibrations[sensor].rendezvous);
  EXPECT_EQ(corrected(city, thinned), corrected(city, calibrate(city, 3)));
}

TEST(Thinning, ANewcomerKeepsAllItsMeetings) {
  Bench bench;
  for (int sensor = 0; sensor < 10; ++sensor) bench.stand(bench.add_sensor({}), east_of_centre(0), days(0, 40), 1);
  const std::uint32_t newcomer = bench.add_sensor({});
  bench.stand(newcomer, east_of_centre(0), days(39, 39.5), 1);
  bench.settings.max_visits = 10'000;
  const Meetings meetings = meetings_of(bench);
  EXPECT_GT(meetings.dropped_rendezvous_of[0], 10'000);
  EXPECT_EQ(meetings.dropped_rendezvous_of[newcomer], 0);
}

// Two busy places, and one sensor of the first that spends half an hour of each of two days at the second.
TEST(Thinning, TheFewMeetingsThatJoinTwoCrowdsStay) {
  Bench bench;
  bench.stand(bench.add_reference(), east_of_centre(0), days(0, 60), 0.2);
  for (int sensor = 0; sensor < 12; ++sensor)
    bench.stand(bench.add_sensor({3, 1.5}), east_of_centre(sensor < 6 ? 0 : 20'000), days(0, 60), 0.2);
  std::size_t visits = 0;
  for (const int day : {20, 31}) {
    for_rows(bench, 1, {on_day(day), on_day(day) + kHourMs / 2}, [&](std::size_t row) {
      bench.readings.rows.lon[row] = east_of_centre(20'000).lon;
      ++visits;
    });
  }
  bench.settings.max_visits = 10'000;
  const Meetings meetings = meetings_of(bench);
  const auto is_away = [](const Attendance& one) {
    return one.visit.sensor == 1 && one.visit.position.lon > east_of_centre(1000).lon &&
           one.site == Attendance::kNoSite;
  };
  EXPECT_EQ(std::ranges::count_if(meetings.attendances, is_away), visits);
}

TEST(Thinning, FixedSensorsKeepTheSameHoursAndAreStillInferred) {
  City city = simulate_city({.bikes = 0, .balconies = 40, .days = 28, .blocks = 8});
  city.settings.max_visits = 16'000;
  EXPECT_LT(meetings_of(city).attendances.size(), 12'000);
  const Outcome outcome = calibrate(city);
  EXPECT_GE(count_of(outcome, Status::kInferred) + count_of(outcome, Status::kAbsolute), 38);
  EXPECT_LT(error_of(city, outcome), 0.04);
}

}  // namespace
}  // namespace crowdcal
