#include "core/privacy/publish.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <deque>

#include "core/privacy/trim.hpp"
#include "core/support/random.hpp"

namespace crowdcal {
namespace {

constexpr Position kTown = {50.95, 1.86};
constexpr std::int64_t kMorningMs = 20'514 * kDayMs + 8 * kHourMs;

Position at(double east_m, double north_m) { return displaced(kTown, east_m, north_m); }

bool holds(const Box& box, Position position) {
  return box.lat.contains(position.lat) && box.lon.contains(position.lon);
}

// A reading every 5 s, at 5 m/s.
class Ride {
 public:
  Ride(double east_m, double north_m, double value = 20) : east_m_(east_m), north_m_(north_m), value_(value) { read(); }

  Ride& to(double east_m, double north_m) {
    for (auto steps = std::lround(std::hypot(east_m - east_m_, north_m - north_m_) / 25); steps > 0; --steps) {
      east_m_ += (east_m - east_m_) / static_cast<double>(steps);
      north_m_ += (north_m - north_m_) / static_cast<double>(steps);
      read();
    }
    return *this;
  }

  Ride& wait(int seconds) {
    for (; seconds > 0; seconds -= 5) read();
    return *this;
  }

  Ride& go_silent(int seconds) {
    time_ms_ += 1000 * seconds;
    return *this;
  }

  Series series{.columns = {{"pm25"}}};

 private:
  void read() {
    const Position here = at(random_.normal(east_m_, 3), random_.normal(north_m_, 3));
    series.time_ms.push_back(time_ms_ += 5000);
    series.lat.push_back(here.lat);
    series.lon.push_back(here.lon);
    series.columns[0].values.push_back(value_);
  }

  double east_m_;
  double north_m_;
  double value_;
  std::int64_t time_ms_ = kMorningMs;
  Random random_{1};
};

Ride down_the_high_street(double value = 20) { return Ride(0, 0, value).to(4000, 0); }

class PublicCells : public testing::Test {
 protected:
  Contributor& add(const Ride& ride, Status status = Status::kAbsolute) {
    Calibration& calibration = calibrations.emplace_back();
    calibration.status = calibration.periods[0].status = status;
    day.push_back({static_cast<std::uint32_t>(day.size()), ride.series});
    return contributors.emplace_back(&sensors.emplace_back(), &calibration, true, false, day.size());
  }

  std::vector<SourcedCell> cells() const { return public_cells(day, contributors, quantity, rules); }

  std::optional<PublicCell> cell_at(Position position) const {
    for (const SourcedCell& one : cells()) {
      if (holds(one.cell.box, position)) return one.cell;
    }
    return std::nullopt;
  }

  QuantitySettings quantity{.name = "pm25"};
  PublicRules rules;
  std::deque<Sensor> sensors;
  std::deque<Calibration> calibrations;
  std::vector<Contributor> contributors;
  std::vector<SensorSeries> day;
};

TEST_F(PublicCells, NeedThreeDistinctSensorsHoweverOftenTwoPass) {
  for (int rider = 0; rider < 2; ++rider) add(down_the_high_street().to(0, 0).to(4000, 0));
  EXPECT_TRUE(cells().empty());
  add(down_the_high_street());
  EXPECT_TRUE(cell_at(at(2000, 0)));
  rules.min_sensors = 4;
  EXPECT_TRUE(cells().empty());
}

TEST_F(PublicCells, CountNoSensorThatIsUnapprovedFaultyUncalibratedOrFixed) {
  for (int rider = 0; rider < 2; ++rider) add(down_the_high_street());
  add(down_the_high_street()).approved = false;
  add(down_the_high_street(), Status::kUncalibrated);
  add(down_the_high_street());
  calibrations.back().faults = {{{kMorningMs, kMorningMs + kHourMs}}};
  add(down_the_high_street());
  sensors.back().history = {{.position = at(2000, 0)}};
  EXPECT_TRUE(cells().empty());
}

TEST_F(PublicCells, AreCalibratedAndWeighEachVisitOnce) {
  add(down_the_high_street(10));
  add(down_the_high_street(45));
  calibrations.back().periods[0].knots[0].line = {5, 2};
  add(Ride(0, 0, 60).to(2000, 0).wait(120).to(4000, 0));
  const std::optional<PublicCell> cell = cell_at(at(2000, 0));
  ASSERT_TRUE(cell);
  EXPECT_EQ(cell->value, 30);
  EXPECT_EQ(cell->sd, 15);  // Of the mean of 10, 20 and 60.
  EXPECT_EQ(cell->period, (TimeSpan{kMorningMs, kMorningMs + kHourMs}));
}

TEST_F(PublicCells, CarryTheCalibrationsErrorAndAverageDecibelsByEnergy) {
  quantity.scale = Scale::kDecibel;
  for (const double level : {60.0, 60.0, 70.0}) {
    add(down_the_high_street(level));
    Calibration& calibration = calibrations.back();
    calibration.offset_sd = 2;
    calibration.gain_sd = calibration.offset_gain_correlation = 0;
  }
  EXPECT_EQ(cell_at(at(2000, 0)).value().value, 66);
  EXPECT_EQ(cell_at(at(2000, 0)).value().sd, 3.9);  // The root of 100 / 9 + 4.
}

TEST_F(PublicCells, LeaveOutTheEndsAndStopsOfAHouseholdThatRidesTogether) {
  for (int rider = 0; rider < 3; ++rider) {
    add(Ride(0, 0).to(2000, 0).wait(400).to(4000, 0).go_silent(400).to(6000, 0));
  }
  for (const double east_m : {0, 2000, 4000, 6000}) EXPECT_FALSE(cell_at(at(east_m, 0))) << east_m;
  for (const double east_m : {1000, 3000, 5000}) EXPECT_TRUE(cell_at(at(east_m, 0))) << east_m;
}

TEST_F(PublicCells, DoNotChangeWhereALoneRiderGoesAloneNorMarkTheirWayThroughTheCrowd) {
  for (int rider = 0; rider < 4; ++rider) add(down_the_high_street());
  const std::vector<SourcedCell> before = cells();
  add(Ride(1000, 3000).to(1000, 0).to(2500, 0).to(2500, -3000), Status::kRelative);
  calibrations.back().offset_sd = calibrations.back().gain_sd = calibrations.back().offset_gain_correlation = 1;
  const auto seen = [](const SourcedCell& one) {
    return std::tuple(one.cell.box.lat, one.cell.box.lon, one.cell.value, one.cell.sd, one.cell.status);
  };
  EXPECT_GT(before.size(), 10U);
  EXPECT_TRUE(std::ranges::equal(before, cells(), {}, seen, seen));
}

TEST_F(PublicCells, ShowAFixedSensorOnlyByItsOwnersWishAndInACoarseCell) {
  add(Ride(0, 0, 12).wait(1800));
  sensors.back().history = {{.position = kTown}};
  EXPECT_TRUE(cells().empty());
  contributors.back().shown_alone = true;
  ASSERT_EQ(cells().size(), 1U);
  const PublicCell cell = cells()[0].cell;
  EXPECT_TRUE(cell.alone && holds(cell.box, kTown));
  EXPECT_EQ(cell.value, 12);
  EXPECT_NEAR(distance_m({cell.box.lat.low, 0}, {cell.box.lat.high, 0}), kAloneCellM, 10);
}

TEST_F(PublicCells, PutAMeanStampedAtMidnightInThePeriodBeforeOnlyIfItFillsIt) {
  const std::int64_t midnight_ms = day_of(kMorningMs) * kDayMs;
  add(Ride(0, 0)).shown_alone = true;
  day[0].series.time_ms = {midnight_ms};
  sensors[0] = {.averaging_ms = kHourMs, .stamp = Stamp::kEnd, .history = {{.position = kTown}}};
  EXPECT_EQ(cell_at(kTown).value().period.to_ms, midnight_ms);
  sensors[0].averaging_ms = 60'000;
  EXPECT_TRUE(cells().empty());
}

TEST(RowsInTransit, KeepClearOfHomeByADiscThatIsNotCentredOnIt) {
  const PublicRules rules;
  // It passes its own door in mid-ride too.
  const Series day = Ride(0, 0).to(2000, 0).to(-2000, 0).series;
  std::vector<double> nearest_m;
  for (std::uint64_t secret = 0; secret < 50; ++secret) {
    double& nearest = nearest_m.emplace_back(kInfinity);
    for (const std::size_t row : rows_in_transit(day, rules, secret)) {
      nearest = std::min(nearest, distance_m({day.lat[row], day.lon[row]}, kTown));
    }
  }
  EXPECT_THAT(nearest_m, testing::Each(testing::AllOf(testing::Ge(rules.trim_m), testing::Le(2.2 * rules.trim_m))));
  EXPECT_GT(std::ranges::max(nearest_m) - std::ranges::min(nearest_m), rules.trim_m / 2);
}

}  // namespace
}  // namespace crowdcal
