#include <gmock/gmock.h>

#include "core/review/encounters.hpp"
#include "core/review/hourly_map.hpp"

namespace crowdcal {
namespace {

Calibration calibrated(Status status, Line line = {}) {
  return {.status = status, .periods = {{.status = status, .knots = {{.line = line}}}}};
}

void meet(Meetings& meetings, const std::vector<std::pair<std::uint32_t, double>>& readings) {
  for (const auto& [sensor, raw] : readings) {
    meetings.attendances.push_back({.visit = {.sensor = sensor, .mean = raw, .calm_mean = raw}});
  }
  meetings.close(MeetingKind::kRendezvous);
}

TEST(ReviewEncounters, ComparesWithReferencesFirstAndFindsPathsAroundFaultySensors) {
  const std::vector<Calibration> sensors = {calibrated(Status::kReference), calibrated(Status::kAbsolute, {1, 2}),
                                            calibrated(Status::kAbsolute), calibrated(Status::kFaulty),
                                            calibrated(Status::kUncalibrated)};
  Meetings meetings;
  meet(meetings, {{0, 10}, {1, 23}, {3, 500}});
  for (int time = 0; time < 1000; ++time) meet(meetings, {{1, 41}, {2, 19}, {3, 500}});
  meet(meetings, {{3, 500}, {4, 7}});
  const std::vector<SensorEncounters> found = review_encounters(meetings, sensors, {.name = "pm25"});

  EXPECT_EQ(found[0].points.at(0).peers, 11);
  EXPECT_EQ(found[2].comparisons, 1000U);
  EXPECT_EQ(found[2].points.size(), 300U);
  EXPECT_THAT(found[2].points, testing::Each(testing::Field(&PeerPoint::peers, 20)));
  EXPECT_EQ(found[2].hops, 2);
  EXPECT_EQ(found[2].via.value().sensor, 1U);
  EXPECT_EQ(found[2].via.value().meetings, 1000U);
  EXPECT_FALSE(found[4].hops);
  EXPECT_TRUE(found[4].points.empty());
}

TEST(HourlyMap, WeighsSensorsAlikeAndLeavesAFaultyOneOutOfTheCalibratedValue) {
  const std::int64_t hour_ms = kDayMs + 2 * kHourMs;
  const Batch batch{.sensor_names = {"busy", "faulty", "lost"},
                    .sensor = {0, 0, 0, 1, 2},
                    .rows = {.time_ms = {hour_ms, hour_ms + 1, hour_ms + 2, hour_ms, hour_ms},
                             .lat = {50, 50, 50, kMissing, kMissing},
                             .lon = {2, 2, 2, kMissing, kMissing},
                             .columns = {{"pm25", {20, 20, 20, 100, 5}}}}};
  const std::vector<Sensor> sensors = {{}, {.history = {{.position = Position{50, 2}}}}, {}};
  std::vector<Calibration> calibrations(3, calibrated(Status::kAbsolute, {0, 2}));
  calibrations[1].faults = {Fault{}};
  const std::vector<MapHour> hours =
      hourly_map(MemorySource(batch), sensors, calibrations, {.name = "pm25"}, 3 * kHourMs);

  EXPECT_EQ(hours.at(23).readings, 5U);
  ASSERT_EQ(hours[23].cells.size(), 1U);
  EXPECT_EQ(hours[23].cells[0].raw, 60);
  EXPECT_EQ(hours[23].cells[0].calibrated, 10);
  EXPECT_TRUE(hours[22].cells.empty());
}

}  // namespace
}  // namespace crowdcal
