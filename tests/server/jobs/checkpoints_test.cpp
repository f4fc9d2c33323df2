#include <fmt/format.h>

#include <atomic>

#include "core/scene/meetings.hpp"
#include "tests/server/support/server_test.hpp"

namespace crowdcal {
namespace {

constexpr std::int64_t kFirstSecond = 1'772'409'600;  // A midnight.

// The real engine, on a station and a sensor side by side for five days, with every run checked against a fresh one.
class RepeatRuns : public ServerTest {
 protected:
  RepeatRuns() {
    options.calibrator = [this](const ReadingSource& source, std::span<const Sensor> sensors,
                                const QuantitySettings& settings, const RunOptions& run) {
      const std::shared_ptr<const Checkpoint::State> before = run.checkpoint->state;
      Outcome outcome = calibrate(source, sensors, settings, run);
      resumed = before != nullptr && run.checkpoint->state == before;
      *kept.lock() = run.checkpoint->state;
      const Outcome fresh = calibrate(source, sensors, settings);
      EXPECT_EQ(outcome.readings, fresh.readings);
      EXPECT_EQ(outcome.calibrations[0].latest(), fresh.calibrations[0].latest());
      return outcome;
    };
    restart();
    enrol("station", "reference");
    post("station", 0, 120, 1);
    post("bike", 0, 120, 2);
  }
  ~RepeatRuns() override { server.reset(); }

  void post(std::string_view sensor, int from_hour, int to_hour, double gain) {
    Json rows = Json::array();
    for (int hour = from_hour; hour < to_hour; ++hour) {
      rows.push_back({{"sensor", sensor},
                      {"time", kFirstSecond + 3600 * hour},
                      {"lat", 50.9},
                      {"lon", 1.8},
                      {"pm25", gain * (10 + hour * 7 % 23)}});
    }
    json("POST", "readings", rows.dump());
  }

  bool a_run_resumes() {
    EXPECT_EQ(await_run(request_run())["state"], "done");
    return resumed;
  }
  // A merge in between costs one fresh start.
  bool runs_resume() {
    return eventually([&] { return a_run_resumes(); });
  }

  std::atomic<bool> resumed = false;
  Guarded<std::weak_ptr<const Checkpoint::State>> kept;
};

TEST_F(RepeatRuns, GoOnFromTheLastUnlessThePastWasRevisedOrErased) {
  EXPECT_FALSE(a_run_resumes());
  post("bike", 110, 120, 2.01);
  EXPECT_TRUE(runs_resume());
  post("bike", 30, 31, 2.01);
  EXPECT_FALSE(a_run_resumes());
  EXPECT_TRUE(runs_resume());
  json("DELETE", fmt::format("readings?sensor=bike&from={}&to={}", kFirstSecond, kFirstSecond + 7200));
  post("bike", 119, 120, 2);
  a_run_resumes();
  EXPECT_EQ(calibration_of("bike")["rendezvous"], 118);
}

TEST_F(RepeatRuns, LeaveNoPositionsInMemoryOnceTheirCampaignIsDeleted) {
  ASSERT_TRUE(runs_resume());
  ASSERT_FALSE(kept.lock()->expired());
  call("DELETE", "");
  EXPECT_TRUE(eventually([&] { return kept.lock()->expired(); }));
}

}  // namespace
}  // namespace crowdcal
