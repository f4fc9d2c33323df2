#include <gtest/gtest.h>

#include <bit>

#include "core/scene/meetings.hpp"
#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

// A city's first days, which counts how many are read.
class GrowingSource final : public ReadingSource {
 public:
  GrowingSource(const City& city, std::size_t days) : all_(city.readings), days_(all_.days()) { days_.resize(days); }

  std::vector<std::int64_t> days() const override { return days_; }
  std::vector<SensorSeries> read_day(std::int64_t day) const override {
    ++reads;
    return all_.read_day(day);
  }
  std::optional<std::uint64_t> fingerprint(std::int64_t day) const override {
    std::uint64_t print = 0;
    for (const SensorSeries& part : all_.read_day(day)) {
      for (const double value : part.series.columns[0].values)
        print = scramble(print + std::bit_cast<std::uint64_t>(value));
    }
    return print;
  }

  mutable std::size_t reads = 0;

 private:
  MemorySource all_;
  std::vector<std::int64_t> days_;
};

class Resuming : public testing::Test {
 protected:
  Resuming() {
    // Windows that span midnight, means that reach back over it, and thinning: all that one day hands to the next.
    city.settings.window_s = 420;
    city.settings.max_visits = 10'000;
    city.sensors.back().averaging_ms = kHourMs;
    city.sensors.back().stamp = Stamp::kEnd;
  }

  // Returns how many days a run with the checkpoint read, having checked it against one without.
  std::size_t run(std::size_t days) {
    const GrowingSource source(city, days);
    const Outcome resumed = calibrate(source, city.sensors, city.settings, {.threads = 2, .checkpoint = &checkpoint});
    const Outcome fresh = calibrate(GrowingSource(city, days), city.sensors, city.settings);
    EXPECT_EQ(resumed.readings, fresh.readings);
    EXPECT_EQ(resumed.rendezvous, fresh.rendezvous);
    EXPECT_EQ(resumed.notes, fresh.notes);
    for (std::size_t sensor = 0; sensor < city.sensors.size(); ++sensor)
      EXPECT_EQ(resumed.calibrations[sensor].latest(), fresh.calibrations[sensor].latest());
    return source.reads;
  }

  City city = simulate_city({.bikes = 40, .balconies = 4, .days = 9, .blocks = 4});
  Checkpoint checkpoint;
};

TEST_F(Resuming, ARepeatRunReadsOnlyTheLastDaysAndGivesTheSame) {
  EXPECT_EQ(run(6), 6);
  EXPECT_EQ(run(6), 2);
  EXPECT_EQ(run(9), 5);
  EXPECT_EQ(run(9), 2);
}

TEST_F(Resuming, AnyChangeToThePastStartsAfresh) {
  run(6);
  for_rows(city, 43, days(1, 2), [&](std::size_t row) { raw_at(city, row) += 1; });
  EXPECT_EQ(run(6), 6);
  city.sensors[3].role = Role::kReference;
  EXPECT_EQ(run(6), 6);
  city.settings.distance_m = 200;
  EXPECT_EQ(run(6), 6);
  EXPECT_EQ(run(4), 4);
}

TEST_F(Resuming, ARunThatWasStoppedLeavesNone) {
  std::stop_source stop;
  const RunOptions options{.stop = stop.get_token(),
                           .progress = [&](std::string_view, double) { stop.request_stop(); },
                           .checkpoint = &checkpoint};
  EXPECT_FALSE(calibrate(GrowingSource(city, 6), city.sensors, city.settings, options).failure.empty());
  EXPECT_EQ(run(6), 6);
}

}  // namespace
}  // namespace crowdcal
