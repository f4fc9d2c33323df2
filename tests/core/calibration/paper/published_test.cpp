#include <gmock/gmock.h>

#include <algorithm>
#include <array>

#include "core/calibrate.hpp"
#include "core/simulation/city.hpp"
#include "core/simulation/dust.hpp"
#include "core/support/random.hpp"

namespace crowdcal {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

constexpr std::array kMethods = {Method::kInCal,    Method::kAcinCal,    Method::kSpinCal,
                                 Method::kSpainCal, Method::kCompletion, Method::kMultiHop};

class Published : public testing::Test {
 protected:
  void draw(const DustOptions& options) {
    dust = simulate_dust(options);
    campaign = as_campaign(dust);
    campaign.settings.datasheet = dust.mean_line();
    campaign.settings.mu = campaign.settings.lambda = 10;
    campaign.settings.atoms = 2;
  }

  Outcome run(Method method) {
    campaign.settings.method = method;
    return calibrate(MemorySource(campaign.readings), campaign.sensors, campaign.settings);
  }

  template <class Change>
  void change_readings(Change change) {
    Batch& batch = campaign.readings;
    for (std::size_t row = 0; row < batch.sensor.size(); ++row) {
      change(batch.sensor[row], batch.rows.time_ms[row], batch.rows.columns[0].values[row]);
    }
  }

  Dust dust;
  DustCampaign campaign;
};

TEST_F(Published, EveryMethodIsExactOnAFullScene) {
  draw({.missing = 0.3, .freely_missing = true});
  for (const Method method : kMethods) {
    const Outcome outcome = run(method);
    ASSERT_EQ(outcome.failure, "");
    EXPECT_EQ(outcome.readings, campaign.readings.rows.size());
    EXPECT_EQ(outcome.rendezvous, 100);
    EXPECT_EQ(outcome.calibrations.back().status, Status::kReference);
    for (std::size_t sensor = 0; sensor < dust.truth.size(); ++sensor) {
      const Calibration& record = outcome.calibrations[sensor];
      EXPECT_EQ(record.status, Status::kAbsolute);
      EXPECT_EQ(record.hops, 1);
      EXPECT_TRUE(record.fitted_range);
      EXPECT_NEAR(record.latest().offset, dust.truth[sensor].offset, 1e-7);
      EXPECT_NEAR(record.latest().gain, dust.truth[sensor].gain, 1e-7);
    }
  }
}

TEST_F(Published, StatusesSayWhatTheScaleRestsOn) {
  draw({.meeting = 0});
  campaign.sensors.push_back({.name = "silent"});
  for (const auto& [method, status, words] : {std::tuple(Method::kAcinCal, Status::kRelative, "datasheet"),
                                              std::tuple(Method::kSpinCal, Status::kInferred, "dictionary"),
                                              std::tuple(Method::kCompletion, Status::kUncalibrated, "too few")}) {
    const Outcome outcome = run(method);
    EXPECT_EQ(outcome.calibrations[0].status, status);
    EXPECT_THAT(outcome.calibrations[0].reason, HasSubstr(words));
    EXPECT_FALSE(outcome.calibrations[0].hops);
    EXPECT_EQ(outcome.calibrations.back().status, Status::kUncalibrated);
    EXPECT_EQ(outcome.calibrations.back().latest(), dust.mean_line());
  }
}

TEST_F(Published, AFlatFieldCalibratesNobody) {
  draw({.missing = 0.5, .freely_missing = true});
  Random random(1);
  for (const double noise : {0.0, 0.1}) {
    change_readings(
        [&](std::uint32_t sensor, std::int64_t, double& value) { value = random.normal(3 + sensor, noise); });
    for (const Method method : kMethods) {
      // One in 25 may follow the rest by chance.
      EXPECT_GE(std::ranges::count(run(method).calibrations, Status::kUncalibrated, &Calibration::status),
                noise > 0 ? 24 : 25)
          << static_cast<int>(method);
    }
  }
}

TEST_F(Published, NoReadingsAreNoFault) {
  draw({});
  campaign.readings = {};
  campaign.settings = {.name = "dust", .datasheet = Line{}};
  for (const Method method : kMethods) EXPECT_EQ(run(method).calibrations.at(0).status, Status::kUncalibrated);
}

TEST_F(Published, LowConfidenceKeepsANoisySensorFromSpoilingTheRest) {
  draw({.missing = 0.7});
  Random random(1);
  change_readings(
      [&](std::uint32_t sensor, std::int64_t, double& value) { value += sensor == 0 ? random.uniform() : 0; });
  const auto error = [&] { return std::abs(run(Method::kInCal).calibrations[1].latest().gain - dust.truth[1].gain); };
  const double trusting = error();
  campaign.settings.confidence = {{"dust-00", 0.01}, {"dust-99", 1}};
  EXPECT_LT(error(), trusting / 100);
  campaign.settings.confidence["dust-00"] = 0;
  EXPECT_LT(error(), 1e-9);
  EXPECT_THAT(run(Method::kInCal).calibrations[0].reason, HasSubstr("confidence is 0"));
  EXPECT_THAT(run(Method::kInCal).warnings, Contains(HasSubstr("dust-99")));
}

TEST_F(Published, ASwapStartsAfresh) {
  draw({.scenes = 2});
  const std::int64_t swap_ms = campaign.readings.rows.time_ms[0] / kHourMs * kHourMs + kHourMs;
  campaign.sensors[0].history = {{.from_ms = swap_ms, .new_hardware = true}};
  change_readings([&](std::uint32_t sensor, std::int64_t time_ms, double& value) {
    value *= sensor == 0 && time_ms >= swap_ms ? 2 : 1;
  });
  const Calibration record = run(Method::kInCal).calibrations[0];
  EXPECT_NEAR(record.period_at(swap_ms - 1).knots[0].line.gain, dust.truth[0].gain, 1e-7);
  EXPECT_NEAR(record.latest().gain, 2 * dust.truth[0].gain, 1e-7);
}

TEST_F(Published, AnOffsetResponseHoldsTheGainAtOne) {
  draw({.missing = 0.5, .meeting = 0.8});
  campaign.settings.response = Response::kOffset;
  change_readings([&](std::uint32_t sensor, std::int64_t, double& value) {
    if (sensor < dust.truth.size()) value = dust.truth[sensor].offset + dust.truth[sensor].to_true(value);
  });
  for (const Method method : kMethods) {
    const Calibration record = run(method).calibrations[4];
    EXPECT_EQ(record.latest().gain, 1);
    EXPECT_NEAR(record.latest().offset, dust.truth[4].offset, 1e-7) << static_cast<int>(method);
  }
}

TEST_F(Published, FailuresNameTheCauseAndTheWayOut) {
  draw({});
  auto moved = std::make_shared<Dictionary>(*campaign.settings.dictionary);
  campaign.settings.dictionary = moved;
  for (std::size_t row = 0; row < 10; ++row) moved->positions[row].lat -= 1;
  EXPECT_THAT(run(Method::kSpinCal).warnings, Contains(HasSubstr("does not cover")));
  EXPECT_NEAR(run(Method::kSpinCal).calibrations[0].latest().gain, dust.truth[0].gain, 1e-7);
  for (Position& position : moved->positions) std::swap(position.lat, position.lon);
  EXPECT_THAT(run(Method::kSpinCal).failure, AllOf(HasSubstr("does not cover"), HasSubstr("built-in")));

  campaign.settings.datasheet->offset = -1;
  EXPECT_THAT(run(Method::kAcinCal).failure, HasSubstr("offset is negative"));
  campaign.settings.datasheet.reset();
  EXPECT_THAT(run(Method::kAcinCal).failure, AllOf(HasSubstr("datasheet"), HasSubstr("in-cal")));

  change_readings([](std::uint32_t sensor, std::int64_t, double& value) { value = sensor == 7 ? -2 : value; });
  EXPECT_THAT(run(Method::kInCal).failure, AllOf(HasSubstr("dust-07 read -2"), HasSubstr("valid_range")));
  EXPECT_EQ(run(Method::kMultiHop).failure, "");
  campaign.settings.valid_range.low = 0;
  EXPECT_EQ(run(Method::kInCal).failure, "");
}

TEST(PublishedInACity, CalibratesManyScenesWithTheBuiltInDictionary) {
  City city = simulate_city({.bikes = 60, .days = 4, .blocks = 6});
  city.settings.valid_range.low = 0;
  city.settings.atoms = 2;
  const MemorySource source(city.readings);
  for (const Method method : {Method::kInCal, Method::kSpinCal, Method::kMultiHop}) {
    city.settings.method = method;
    const Outcome outcome = calibrate(source, city.sensors, city.settings, {.threads = 2});
    std::vector<double> values = city.readings.rows.find(city.settings.name)->values;
    const double raw_error = median_error(city, values);
    for (std::size_t row = 0; row < values.size(); ++row) {
      values[row] = outcome.calibrations.at(city.readings.sensor[row]).latest().to_true(values[row]);
    }
    EXPECT_LT(median_error(city, values), raw_error / 4);
    if (method == Method::kSpinCal) {
      EXPECT_THAT(outcome.notes, AllOf(Contains(HasSubstr("built-in")), Contains(HasSubstr("chose lambda"))));
    }
  }
}

}  // namespace
}  // namespace crowdcal
