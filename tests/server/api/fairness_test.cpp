#include <fmt/format.h>

#include <future>
#include <list>
#include <thread>

#include "proto/text/time.hpp"
#include "server/store/merge.hpp"
#include "tests/server/support/server_test.hpp"

namespace crowdcal {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr int kMidnight = 1'772'409'600;

class Fairness : public ServerTest {
 protected:
  void merge() { merge_uploads(server->store(), *server->store().find_campaign("town")); }
};

std::string rows_from(int first_s, int rows) {
  std::string csv = "time,pm25\n";
  for (int row = 0; row < rows; ++row) csv += fmt::format("{},{}\n", first_s + row, row % 100);
  return csv;
}

std::string reading_with(std::string_view prefix, int names) {
  Json reading = {{"time", kMidnight}};
  for (int name = 0; name < names; ++name) reading[fmt::format("{}{}", prefix, name)] = name;
  return reading.dump();
}

TEST_F(Fairness, OneSensorCannotUseUpTheCampaignsValueNames) {
  const std::string greedy = enrol("greedy");
  const std::string modest = enrol("modest");
  EXPECT_EQ(call("POST", "readings", reading_with("x", 256), greedy).status, 400);
  json("POST", "readings", reading_with("x", 32), greedy);
  restart();
  const Received refused = call("POST", "readings", reading_with("y", 1), greedy);
  EXPECT_EQ(refused.status, 400);
  EXPECT_THAT(refused.body, HasSubstr("A sensor may have 32 names"));
  EXPECT_EQ(json("POST", "readings", "time,x0,pm25\n1772000000,1,2", greedy)["accepted"], 1);
  EXPECT_EQ(json("POST", "readings", reading_with("y", 32), modest)["accepted"], 1);
}

TEST_F(Fairness, NoNumberOfSensorsCanShutOutAnothersValueNames) {
  for (int sensor = 0; sensor < 10; ++sensor) {
    const std::string name = fmt::format("greedy{}_", sensor);
    json("POST", "readings", reading_with(name, 32), enrol(name));
  }
  json("POST", "readings?sensor=imported", "time,rh\n1772000000,1");
  restart();
  json("DELETE", "readings?sensor=greedy0_");
  EXPECT_EQ(json("POST", "readings", reading_with("y", 32), enrol("late"))["accepted"], 1);
  const auto import = [&](int names) {
    Json reading = Json::parse(reading_with("z", names));
    reading["sensor"] = "imported";
    return call("POST", "readings", reading.dump()).status;
  };
  EXPECT_EQ(import(256), 400);
  EXPECT_EQ(import(255), 200);
}

TEST_F(Fairness, AFullCampaignStillTakesTheReadingsOfItsOwnSensorsAndOfThoseEnrolledLater) {
  options.store.sensors = 1;
  restart();
  json("POST", "readings?sensor=known", rows_from(kMidnight, 1));
  const std::string mixed = "sensor,time,pm25\nknown,1772000000,1\nstranger,1772000000,2";
  const Json receipt = json("POST", "readings", mixed);
  EXPECT_EQ(receipt["accepted"], 1);
  EXPECT_EQ(receipt["errors"][0]["field"], "sensor");
  EXPECT_THAT(receipt["errors"][0]["message"], HasSubstr("enrol this one first"));
  enrol("stranger");
  EXPECT_EQ(json("POST", "readings", mixed)["accepted"], 2);
}

TEST_F(Fairness, ARestartRenewsNoDailyAllowance) {
  options.store.own_rows_sent_a_day = 100;
  restart();
  const std::string token = enrol("a");
  json("POST", "readings", rows_from(kMidnight, 100), token);
  for (int erasure = 0; erasure < 20; ++erasure) json("DELETE", "readings?to=2020-01-01", "", token);
  restart();
  EXPECT_EQ(call("POST", "readings", rows_from(kMidnight + 100, 1), token).status, 503);
  EXPECT_EQ(call("DELETE", "readings?to=2020-01-01", "", token).status, 403);

  server->store().find_campaign("town")->state.lock()->find("a")->use.day -= 1;
  EXPECT_EQ(call("POST", "readings", rows_from(kMidnight + 100, 1), token).status, 200);
}

TEST_F(Fairness, ErasingASensorFreesItsValueNames) {
  const std::string token = enrol("a");
  json("POST", "readings", reading_with("x", 32), token);
  json("POST", "readings", "sensor,time,x1\nb,1772000000,1");
  json("DELETE", "readings?sensor=a&resends=accept");
  const std::string header = "sensor,time,lat,lon,pm25,x1,pm25_calibrated";
  EXPECT_THAT(call("GET", "readings").body, StartsWith(header));
  restart();
  EXPECT_THAT(call("GET", "readings").body, StartsWith(header));
  EXPECT_EQ(json("POST", "readings", reading_with("y", 32), token)["accepted"], 1);
}

TEST_F(Fairness, AMicrophoneHasTheSameDailyAllowance) {
  options.store.own_rows_sent_a_day = 2;
  restart();
  json("PUT", "", R"({"array": {}})");
  const std::string token = enrol("m");
  EXPECT_EQ(json("POST", "arrivals", "event,microphone,time\n1,m,0.5\n2,m,1.5", token)["accepted"], 2);
  EXPECT_EQ(call("POST", "arrivals", "event,microphone,time\n3,m,2.5", token).status, 503);
}

TEST_F(Fairness, ASensorsExportShowsNoOtherSensorsValueNames) {
  const std::string token = enrol("a");
  json("POST", "readings", "sensor,time,rh,heart_rate\na,1772000000,70,\nb,1772000000,,90");
  EXPECT_THAT(call("GET", "readings", "", token).body, StartsWith("sensor,time,lat,lon,pm25,rh,pm25_calibrated"));
  EXPECT_THAT(call("GET", "readings").body, StartsWith("sensor,time,lat,lon,pm25,heart_rate,rh,pm25_calibrated"));
}

TEST_F(Fairness, AFullDayTakesNoMoreOfThatSensorUntilItIsErased) {
  options.store.rows_a_day = 4000;
  restart();
  const std::string token = enrol("a");
  json("POST", "readings", rows_from(kMidnight, 3000), token);
  merge();
  EXPECT_EQ(json("POST", "readings", rows_from(kMidnight + 3000, 1000), token)["accepted"], 1000);
  merge();
  const std::string across_midnight = rows_from(kMidnight - 2, 5);
  EXPECT_EQ(json("POST", "readings", across_midnight, token)["rejected"], 3);
  restart();
  const Json receipt = json("POST", "readings", across_midnight, token);
  EXPECT_EQ(receipt["accepted"], 2);
  EXPECT_THAT(receipt["errors"][0]["message"], HasSubstr("one day can hold"));
  EXPECT_EQ(json("POST", "readings", across_midnight, enrol("b"))["accepted"], 5);
  json("DELETE", "readings?sensor=a&resends=accept");
  EXPECT_EQ(json("POST", "readings", across_midnight, token)["accepted"], 5);
}

TEST_F(Fairness, ASensorThatHasSentItsFillWaitsAlone) {
  options.store.own_rows_sent_a_day = 100;
  restart();
  const std::string token = enrol("a");
  json("POST", "readings", rows_from(kMidnight, 100), token);
  const Received refused = call("POST", "readings", rows_from(kMidnight + 100, 1), token);
  EXPECT_EQ(refused.status, 503);
  EXPECT_THAT(refused.body, HasSubstr("100 readings a day"));
  const std::int64_t retry_s = wall_clock_ms() / 1000 + std::stoi(refused.headers.at("retry-after"));
  EXPECT_LT(retry_s % 86'400, 60) << "not just after midnight";
  EXPECT_EQ(json("POST", "readings", rows_from(kMidnight, 1), enrol("b"))["accepted"], 1);
  EXPECT_EQ(json("POST", "readings?sensor=a", rows_from(kMidnight + 100, 1))["accepted"], 1);
}

TEST_F(Fairness, ASensorWaitsForTheMergeOfItsOwnBacklog) {
  options.store.own_unmerged_rows = 100;
  restart();
  const std::string token = enrol("a");
  const std::string other = enrol("b");
  {
    const std::lock_guard no_merges(server->store().find_campaign("town")->rewriting);
    json("POST", "readings", rows_from(kMidnight, 100), token);
    EXPECT_EQ(call("POST", "readings", rows_from(kMidnight + 100, 1), token).status, 503);
    EXPECT_EQ(call("POST", "readings", rows_from(kMidnight, 1), other).status, 200);
  }
  merge();
  EXPECT_EQ(call("POST", "readings", rows_from(kMidnight + 100, 1), token).status, 200);
}

TEST_F(Fairness, SensorsLargeUploadsLeaveRoomForSmallOnesToWaitForAMerge) {
  options.store.backlog_bytes = 1 << 20;
  restart();
  const std::lock_guard no_merges(server->store().find_campaign("town")->rewriting);
  std::vector<int> statuses;
  for (const char* sensor : {"a", "b", "c", "d", "e"})
    statuses.push_back(call("POST", "readings", rows_from(kMidnight, 10'000), enrol(sensor)).status);
  EXPECT_THAT(statuses, testing::ElementsAre(200, 200, 503, 503, 503));
  EXPECT_EQ(call("POST", "readings", rows_from(kMidnight, 600), enrol("phone")).status, 200);
  EXPECT_EQ(call("POST", "readings?sensor=import", rows_from(kMidnight, 10'000)).status, 200);
}

TEST_F(Fairness, StalledBodiesMakeRoomForASmallerOneAndForTheOperators) {
  options.http.bodies_in_memory_bytes = 100'000;
  restart();
  const auto stall = [&](Link& link, const std::string& token) {
    const std::string request = request_text("POST", "/v1/campaigns/town/readings", std::string(98'000, ' '),
                                             fmt::format("Authorization: Bearer {}\r\n", token));
    link.send(request.substr(0, request.size() - 1));
    for (int turn = 0; turn < 10; ++turn) call("GET", "/health");  // Each gives the server a turn to read on.
  };
  const std::string staller = enrol("staller");
  Link first(server->port());
  stall(first, staller);
  EXPECT_EQ(json("POST", "readings", rows_from(kMidnight, 300), enrol("phone"))["accepted"], 300);
  EXPECT_THAT(first.receive().body, HasSubstr("too much at once"));

  Link second(server->port());
  stall(second, staller);
  EXPECT_EQ(json("POST", "readings?sensor=import", rows_from(kMidnight, 7150))["accepted"], 7150);
  EXPECT_EQ(second.receive().status, 503);
}

TEST_F(Fairness, RequestsPastThoseThatMayWaitForAWorkerAreRefusedButMetricsAreNot) {
  options.waiting_requests = 2;
  restart();
  std::promise<void> release;
  server->store().writer().submit({[go = release.get_future().share()](Database&) { go.wait(); }, [](const auto&) {}});
  std::list<Link> links;
  const auto ask = [&](std::string_view method, std::string_view path) -> Link& {
    Link& link = links.emplace_back(server->port());
    link.send(request_text(method, path, "", fmt::format("Authorization: Bearer {}\r\n", kAdminToken)));
    call("GET", "/health");  // By its answer the server has seen the other.
    return link;
  };
  while (links.size() < 100 + std::thread::hardware_concurrency()) ask("POST", "/v1/campaigns/town/runs");
  Link& refused = ask("GET", "/v1/campaigns");
  Link& metrics = ask("GET", "/metrics");
  release.set_value();
  EXPECT_EQ(refused.receive().status, 503);
  EXPECT_EQ(metrics.receive().status, 200);
  EXPECT_EQ(links.front().receive().status, 202);
}

TEST_F(Fairness, OneTokenCannotHoldAllTheRoomForBodies) {
  const auto announce = [&](Link& link, const std::string& token) {
    link.send(
        fmt::format("POST /v1/campaigns/town/readings HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer {}\r\n"
                    "Content-Length: 33000000\r\nExpect: 100-continue\r\n\r\n",
                    token));
    return link.receive_head().status;
  };
  const std::string token = enrol("a");
  std::list<Link> links;
  EXPECT_EQ(announce(links.emplace_back(server->port()), token), 100);
  EXPECT_EQ(announce(links.emplace_back(server->port()), token), 100);
  EXPECT_EQ(announce(links.emplace_back(server->port()), token), 503);
  EXPECT_EQ(announce(links.emplace_back(server->port()), enrol("b")), 100);
  links.clear();
  json("GET", "sensors");  // By its answer the server has seen the others close.
  EXPECT_EQ(announce(links.emplace_back(server->port()), token), 100);
}

}  // namespace
}  // namespace crowdcal
