#include <fmt/format.h>

#include <atomic>

#include "tests/server/support/server_test.hpp"

namespace crowdcal {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

// The engine is replaced by one that can be held up or made to fail, and whose gain counts the readings that it saw.
class Runs : public ServerTest {
 protected:
  Runs() {
    options.calibrator = [this](const ReadingSource& source, std::span<const Sensor> sensors,
                                const QuantitySettings& settings, const RunOptions& run) {
      ++started;
      while (is_held && !run.stop.stop_requested()) std::this_thread::sleep_for(1ms);
      if (throws) throw std::runtime_error("out of memory");
      if (settings.unit == "broken") return Outcome{.quantity = settings.name, .failure = "It cannot be done."};
      Outcome outcome{.quantity = settings.name};
      for (const std::int64_t day : source.days()) {
        for (const SensorSeries& part : source.read_day(day)) outcome.readings += part.series.size();
      }
      for (const Sensor& sensor : sensors) {
        Calibration& calibration = outcome.calibrations.emplace_back(Calibration{.sensor = sensor.name});
        calibration.periods[0].knots[0].line.gain = static_cast<double>(outcome.readings);
      }
      return outcome;
    };
    restart();
    post(0);
  }
  ~Runs() override { server.reset(); }

  void post(int second) {
    json("POST", "readings", fmt::format(R"({{"sensor": "a", "time": {}, "pm25": 12}})", 1'772'000'000 + second));
  }

  int hold_a_run() {
    const int before = started;
    is_held = true;
    const int run = request_run();
    EXPECT_TRUE(eventually([&] { return started > before; }));
    return run;
  }

  std::atomic<int> started = 0;
  std::atomic<bool> is_held = false;
  std::atomic<bool> throws = false;
};

TEST_F(Runs, RequestsDuringARunShareTheNextWhichSeesWhatCameMeanwhile) {
  const int first = hold_a_run();
  post(1);
  const int second = request_run();
  post(2);
  EXPECT_EQ(request_run(), second);
  EXPECT_EQ(json("GET", fmt::format("runs/{}", first))["state"], "running");
  EXPECT_EQ(json("GET", fmt::format("runs/{}", second))["state"], "queued");
  EXPECT_EQ(exported().size(), 3);
  EXPECT_EQ(calibration_of("a")["run"], nullptr);
  EXPECT_EQ(started, 1);

  is_held = false;
  EXPECT_EQ(await_run(second)["state"], "done");
  EXPECT_EQ(calibration_of("a")["gain"], 3);
  EXPECT_EQ(started, 2);
}

TEST_F(Runs, OneCampaignsRunDoesNotHoldUpAnothers) {
  hold_a_run();
  json("PUT", "/v1/campaigns/other", R"({"quantities": {"pm25": {}}})");
  json("POST", "/v1/campaigns/other/runs");
  EXPECT_TRUE(eventually([&] { return started == 2; }));
}

TEST_F(Runs, TheScheduleRunsOnlyAfterAChangeAndPicksUpLateReadings) {
  const std::string_view settings = R"({"every_s": 1, "quantities": {"pm25": {}}})";
  json("PUT", "", settings);
  ASSERT_TRUE(eventually([&] { return calibration_of("a")["run"] == 1; }));
  EXPECT_EQ(json("GET", "runs/1")["trigger"], "schedule");

  json("PUT", "", settings);
  restart();
  std::this_thread::sleep_for(1500ms);
  EXPECT_EQ(started, 1);

  post(-30 * 86'400);
  ASSERT_TRUE(eventually([&] { return calibration_of("a")["run"] == 2; }));
  EXPECT_EQ(calibration_of("a")["gain"], 2);
  enrol("a", "reference");
  EXPECT_TRUE(eventually([&] { return calibration_of("a")["run"] == 3; }));
}

TEST_F(Runs, EachQuantityKeepsItsLastGoodCalibration) {
  json("PUT", "", R"({"quantities": {"pm25": {}, "no2": {}}})");
  await_run(request_run());
  post(1);
  json("PUT", "", R"({"quantities": {"pm25": {}, "no2": {"unit": "broken"}}})");
  Json partly;
  for (int run = 0; run < 12; ++run) partly = await_run(request_run());
  EXPECT_EQ(partly["state"], "done");
  EXPECT_EQ(partly["error"], "no2: It cannot be done.");

  json("PUT", "", R"({"quantities": {"pm25": {"unit": "broken"}, "no2": {"unit": "broken"}}})");
  const Json wholly = await_run(request_run());
  EXPECT_EQ(wholly["state"], "failed");
  EXPECT_EQ(wholly["outcomes"][0]["failure"], "It cannot be done.");

  for (int life = 0; life < 2; ++life, restart()) {
    EXPECT_EQ(calibration_of("a", 0)["run"], 13);
    EXPECT_EQ(calibration_of("a", 0)["gain"], 2);
    EXPECT_EQ(calibration_of("a", 1)["run"], 1);
    EXPECT_EQ(calibration_of("a", 1)["gain"], 1);
  }
}

TEST_F(Runs, ARunThatBreaksOffSaysWhyAndDoesNotStopTheNext) {
  throws = true;
  const Json broken = await_run(request_run());
  EXPECT_EQ(broken["state"], "failed");
  EXPECT_THAT(broken["error"].get<std::string>(), HasSubstr("out of memory"));
  EXPECT_EQ(call("GET", "calibrations?run=1").status, 409);
  throws = false;
  EXPECT_EQ(await_run(request_run())["state"], "done");
}

TEST_F(Runs, ARunCutShortByARestartIsRunAgain) {
  const int cut_short = hold_a_run();
  const int waiting = request_run();
  server.reset();
  is_held = false;
  restart();
  EXPECT_EQ(await_run(cut_short)["state"], "done");
  EXPECT_EQ(await_run(waiting)["state"], "done");
  EXPECT_EQ(started, 3);
}

TEST_F(Runs, ACampaignDeletedDuringARunLeavesNothingToItsSuccessor) {
  hold_a_run();
  json("DELETE", "");
  json("PUT", "", R"({"quantities": {"pm25": {}}})");
  is_held = false;
  EXPECT_EQ(call("GET", "runs/1").status, 404);
  EXPECT_EQ(await_run(request_run())["outcomes"][0]["readings"], 0);
}

TEST_F(Runs, OldResultsGoUnlessPinnedAndKeptOnesServeExportsAndHistory) {
  for (int run = 1; run <= 14; ++run) {
    await_run(request_run());
    if (run == 2) json("PUT", "runs/2/pin");
    post(run);
  }
  // All ran on one day, or else one more, the last before midnight, is kept.
  std::vector<int> history;
  const Json records = json("GET", "sensors/a/calibration/history")["calibrations"];
  for (const Json& record : records) history.push_back(record["run"]);
  EXPECT_THAT(history, testing::IsSupersetOf({2, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}));
  EXPECT_LE(history.size(), 12);
  const int dropped = history[0] == 1 ? 3 : 1;
  EXPECT_EQ(call("GET", fmt::format("readings?run={}", dropped)).status, 409);
  EXPECT_EQ(call("PUT", fmt::format("runs/{}/pin", dropped)).status, 409);
  EXPECT_EQ(call("GET", "readings?run=99").status, 404);

  EXPECT_THAT(exported("?run=2&to=1772000001"), ElementsAre("a,2026-02-25T06:13:20Z,,,12,6,uncalibrated"));
  EXPECT_EQ(json("GET", "calibrations?run=2")["calibrations"][0]["gain"], 2);
  EXPECT_EQ(calibration_of("a")["gain"], 14);
}

TEST_F(Runs, TheLastRunOfEachDayIsKept) {
  for (int run = 1; run <= 2; ++run) await_run(request_run());
  server->store().writer().write([](Database& db) { db.execute("UPDATE run SET finished_ms = 1"); });
  for (int run = 3; run <= 13; ++run) await_run(request_run());
  EXPECT_EQ(json("GET", "runs/1")["kept"], false);
  EXPECT_EQ(json("GET", "runs/2")["kept"], true);
}

TEST_F(Runs, TheETagChangesOnlyWithTheRecords) {
  const std::string token = enrol("a");
  const auto get = [&](const std::string& etag) {
    return call("GET", "sensors/a/calibration", "", token, "If-None-Match: " + etag + "\r\n");
  };
  const std::string before = get("\"other\"").headers["etag"];
  EXPECT_EQ(get(before).status, 304);
  await_run(request_run());
  Received after = get(before);
  EXPECT_EQ(after.status, 200);
  restart();
  EXPECT_EQ(get("\"other\", W/" + after.headers["etag"]).status, 304);
}

}  // namespace
}  // namespace crowdcal
