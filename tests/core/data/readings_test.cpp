#include "core/data/readings.hpp"

#include <gmock/gmock.h>

#include "core/data/source.hpp"

namespace crowdcal {
namespace {

using testing::ElementsAre;
using testing::IsNan;

TEST(Settle, LaterValuesWinNameByNameAndMissingOnesEraseNothing) {
  Series series{.time_ms = {20, 10, 20},
                .lat = {50, kMissing, kMissing},
                .lon = {1, kMissing, kMissing},
                .columns = {{"pm25", {1, 2, 3}}, {"humidity", {60, kMissing, kMissing}}}};
  settle(series);
  EXPECT_THAT(series.time_ms, ElementsAre(10, 20));
  EXPECT_THAT(series.lat, ElementsAre(IsNan(), 50));
  EXPECT_THAT(series.find("pm25")->values, ElementsAre(2, 3));
  EXPECT_THAT(series.find("humidity")->values, ElementsAre(IsNan(), 60));
}

TEST(Series, AppendMatchesColumnsByName) {
  Series series{.time_ms = {1}, .lat = {0}, .lon = {0}, .columns = {{"a", {1}}}};
  series.append({.time_ms = {2}, .lat = {0}, .lon = {0}, .columns = {{"b", {2}}}});
  EXPECT_THAT(series.find("a")->values, ElementsAre(1, IsNan()));
  EXPECT_THAT(series.find("b")->values, ElementsAre(IsNan(), 2));
}

TEST(SplitBySensor, KeepsEachSensorsOrderWhetherOrNotItsRowsComeTogether) {
  for (const std::uint32_t together : {1, 7, 9, 50}) {
    Batch batch{.sensor_names = {"a", "b", "c"}};
    std::vector<std::vector<std::int64_t>> times(3);
    for (std::uint32_t row = 0; row < 400; ++row) {
      batch.sensor.push_back(row / together % 3);
      batch.rows.append({.time_ms = {row}, .lat = {0}, .lon = {0}, .columns = {{"pm25", {1}}}});
      times[batch.sensor.back()].push_back(row);
    }
    const std::vector<Series> parts = split_by_sensor(batch);
    for (std::size_t sensor = 0; sensor < 3; ++sensor) {
      EXPECT_EQ(parts[sensor].time_ms, times[sensor]);
      EXPECT_EQ(parts[sensor].columns[0].values.size(), times[sensor].size());
    }
  }
}

TEST(MemorySource, HandsOverEachSensorsRowsByDay) {
  const MemorySource source({.sensor_names = {"a", "b"},
                             .sensor = {0, 1, 0},
                             .rows = {.time_ms = {3 * kDayMs, kDayMs, kDayMs - 1},
                                      .lat = {1, 2, 3},
                                      .lon = {1, 2, 3},
                                      .columns = {{"pm25", {7, 8, 9}}}}});
  EXPECT_THAT(source.days(), ElementsAre(0, 1, 3));
  const std::vector<SensorSeries> day = source.read_day(1);
  ASSERT_EQ(day.size(), 1);
  EXPECT_EQ(day[0].sensor, 1);
  EXPECT_THAT(day[0].series.find("pm25")->values, ElementsAre(8));
}

}  // namespace
}  // namespace crowdcal
