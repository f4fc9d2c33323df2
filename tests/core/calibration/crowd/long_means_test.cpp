#include <gmock/gmock.h>

#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

void publish_hourly(Bench& bench, Stamp stamp, TimeSpan span) {
  const std::uint32_t station = bench.add_reference();
  bench.sensors[station].averaging_ms = kHourMs;
  bench.sensors[station].stamp = stamp;
  for (std::int64_t hour_ms = span.from_ms; hour_ms < span.to_ms; hour_ms += kHourMs) {
    double sum = 0;
    for (int minute = 0; minute < 60; ++minute) sum += bench.air(hour_ms + minute * kMinuteMs);
    bench.read(station, hour_ms + (stamp == Stamp::kEnd ? kHourMs : 0), east_of_centre(0), sum / 60);
  }
}

TEST(HourlyReferences, AreComparedOverTheirOwnHourWhicheverEndIsStamped) {
  for (const Stamp stamp : {Stamp::kStart, Stamp::kEnd}) {
    for (const std::int64_t zone_ms : {std::int64_t{0}, 30 * kMinuteMs}) {
      Bench bench;
      const TimeSpan span{on_day(0) + zone_ms, on_day(3) + zone_ms};
      publish_hourly(bench, stamp, span);
      bench.stand(bench.add_sensor({3, 1.7}), east_of_centre(20), span, 0, kMinuteMs);
      const Calibration record = calibrate(bench).calibrations[1];
      EXPECT_EQ(record.status, Status::kAbsolute);
      EXPECT_EQ(record.rendezvous, 72);
      EXPECT_NEAR(record.latest().gain, 1.7, 1e-7);
    }
  }
}

TEST(HourlyReferences, MeetASensorThatReportsHourlyMeansToo) {
  Bench bench;
  publish_hourly(bench, Stamp::kEnd, days(0, 2));
  publish_hourly(bench, Stamp::kStart, days(0, 2));
  bench.sensors[1].role = Role::kSensor;
  for_rows(bench, 1, {}, [&](std::size_t row) { raw_at(bench, row) *= 2; });
  const Calibration record = calibrate(bench).calibrations[1];
  EXPECT_EQ(record.rendezvous, 48);
  EXPECT_NEAR(record.latest().gain, 2, 1e-7);
}

// The air swings by 25% within each hour. An even split of that between station and pass would inflate the gain.
TEST(HourlyReferences, APassIsWeakEvidenceAboutItsHour) {
  Bench bench;
  bench.air = [air = bench.air](std::int64_t time_ms) {
    return air(time_ms) * (1 + 0.35 * std::sin(static_cast<double>(time_ms) / 170'000));
  };
  publish_hourly(bench, Stamp::kEnd, days(0, 20));
  const std::uint32_t neighbour = bench.add_sensor({3, 1.5});
  const std::uint32_t bike = bench.add_sensor({3, 1.5});
  bench.stand(neighbour, east_of_centre(20), days(0, 4), 0.3, kMinuteMs);
  for (std::int64_t hour_ms = on_day(4); hour_ms < on_day(20); hour_ms += kHourMs) {
    const auto time_ms = hour_ms + static_cast<std::int64_t>(bench.random.below(kHourMs));
    bench.read(bike, time_ms, east_of_centre(20), bench.random.normal(bench.air(time_ms), 0.3));
    bench.read(bike, time_ms + 100'000, east_of_centre(2000), 20);
  }
  const Outcome outcome = calibrate(bench);
  const Calibration& passes = outcome.calibrations[bike];
  EXPECT_NEAR(outcome.calibrations[neighbour].latest().gain, 1.5, 0.01);
  EXPECT_NEAR(passes.latest().gain, 1.5, 0.12);
  EXPECT_GT(passes.gain_sd, 5 * outcome.calibrations[neighbour].gain_sd);  // With four times as many hours.
}

}  // namespace
}  // namespace crowdcal
