#include <fmt/format.h>

#include <future>

#include "core/simulation/city.hpp"
#include "proto/export.hpp"
#include "proto/text/time.hpp"
#include "server/store/merge.hpp"
#include "tests/server/support/server_test.hpp"

namespace crowdcal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

using Readings = ServerTest;

std::string many_rows(std::string_view sensor, int rows) {
  std::string csv = "sensor,time,pm25\n";
  for (int row = 0; row < rows; ++row) csv += fmt::format("{},{},{}\n", sensor, 1'772'000'000 + 10 * row, row % 100);
  return csv;
}

TEST_F(Readings, ComeBackExactlyInEveryFormatAndLaterValuesReplaceEarlierOnes) {
  const std::string token = enrol("a");
  json("POST", "readings",
       R"({"time": "2026-03-02T09:00:00.250+01:00", "lat": 50.9513, "lon": 1.8587, "pm25": -0.5, "rh": 71})", token);
  json("POST", "readings",
       "{\"time\": 1772438410, \"pm25\": 0.30000000000000004}\n{\"time\": 1772438390, \"pm25\": 3}\n", token);
  merge_uploads(server->store(), *server->store().find_campaign("town"));
  json("POST", "readings", "time,pm25,rh\n2026-03-02T08:00:00.250Z,,72\n", token);
  restart();
  EXPECT_EQ(call("GET", "readings").body,
            "sensor,time,lat,lon,pm25,rh,pm25_calibrated,pm25_status\n"
            "a,2026-03-02T07:59:50Z,,,3,,3,uncalibrated\n"
            "a,2026-03-02T08:00:00.250Z,50.9513,1.8587,-0.5,72,-0.5,uncalibrated\n"
            "a,2026-03-02T08:00:10Z,,,0.30000000000000004,,0.30000000000000004,uncalibrated\n");
}

TEST_F(Readings, OneBadRowCostsOnlyItselfAndAMalformedBodyStoresNothing) {
  const std::string good = R"({"sensor": "a", "time": 1772000000, "pm25": 1})";
  const std::string bad = R"({"sensor": "a", "time": 5, "pm25": 1})";
  Received malformed = call("POST", "readings", "[" + good + ", {");
  EXPECT_EQ(malformed.status, 400);
  EXPECT_EQ(malformed.headers["content-type"], "application/problem+json");
  EXPECT_EQ(call("POST", "readings", bad).status, 422);
  EXPECT_EQ(json("POST", "readings", "[]")["accepted"], 0);
  EXPECT_THAT(exported(), IsEmpty());

  const Json receipt = json("POST", "readings", "[" + good + "," + bad + "]");
  EXPECT_EQ(receipt["accepted"], 1);
  EXPECT_EQ(receipt["rejected"], 1);
  EXPECT_EQ(receipt["errors"][0]["row"], 2);
  EXPECT_EQ(receipt["errors"][0]["field"], "time");
}

TEST_F(Readings, AnExportIsFilteredBySensorAndTimeAndRefusesAMisspeltFilter) {
  json("POST", "readings",
       "sensor,time,pm25\nb c/d,2026-03-01T23:59:59Z,1\nb c/d,2026-03-02T00:00:00Z,2\n"
       "b c/d,2026-03-02T08:00:00Z,3\na,2026-03-02T01:00:00Z,4\n");
  EXPECT_THAT(exported("?sensor=b+c%2Fd&from=2026-03-02&to=2026-03-02T09:00:00+01:00"),
              ElementsAre(StartsWith("b c/d,2026-03-02T00:00:00Z")));
  EXPECT_EQ(exported("?sensor=&from=&to=").size(), 4);
  EXPECT_EQ(calibration_of("b%20c%2Fd")["sensor"], "b c/d");
  EXPECT_EQ(call("GET", "readings?sensor=nobody").status, 404);
  for (const char* query :
       {"form=2026-03-02", "from=soon", "sensor=a&sensor=b", "from=2026-03-02&to=2026-03-01", "format=xml"}) {
    EXPECT_EQ(call("GET", fmt::format("readings?{}", query)).status, 400) << query;
  }
}

TEST_F(Readings, ASlowExportIsWholeWhileUploadsAndMergesGoOn) {
  options.merge.after = std::chrono::milliseconds(5);
  restart();
  for (const char* sensor : {"a", "b"}) json("POST", "readings", many_rows(sensor, 150'000));
  Link slow(server->port());
  slow.send(
      request_text("GET", "/v1/campaigns/town/readings", "", fmt::format("Authorization: Bearer {}\r\n", kAdminToken)));
  Received download = slow.receive_head();
  json("POST", "readings", many_rows("b", 1000));
  EXPECT_TRUE(eventually([&] { return server->store().find_campaign("town")->state.lock()->backlog_bytes == 0; }));
  slow.receive_body(download);
  EXPECT_TRUE(download.is_whole);
  EXPECT_EQ(std::ranges::count(download.body, '\n'), 300'001);
}

TEST_F(Readings, AnExportWithADamagedBlockSendsTheRestAndDoesNotPassForWhole) {
  for (const char* sensor : {"a", "b"}) json("POST", "readings", many_rows(sensor, 2));
  merge_uploads(server->store(), *server->store().find_campaign("town"));
  server->store().writer().write([](Database& db) { db.execute("UPDATE block SET data = x'00' WHERE sensor_id = 1"); });
  const Received download = call("GET", "readings");
  EXPECT_FALSE(download.is_whole);
  EXPECT_THAT(download.body, HasSubstr("\nb,"));
  EXPECT_THAT(dump(await_run(request_run())["outcomes"][0]["warnings"]), HasSubstr("damaged"));
}

TEST_F(Readings, AFullQueueGets503AndStoresNothing) {
  options.store.queued_bytes = 1;
  restart();
  std::promise<void> release;
  server->store().writer().submit({[go = release.get_future().share()](Database&) { go.wait(); }, [](const auto&) {}});
  auto waiting = std::async(std::launch::async, [&] { return call("POST", "readings", many_rows("a", 1)).status; });
  EXPECT_TRUE(eventually([&] { return server->store().queued_bytes() > 0; }));
  Received refused = call("POST", "readings", many_rows("b", 1));
  EXPECT_EQ(waiting.wait_for(std::chrono::seconds(0)), std::future_status::timeout) << "answered before the commit";
  release.set_value();
  EXPECT_EQ(refused.status, 503);
  EXPECT_EQ(refused.headers["retry-after"], "5");
  EXPECT_EQ(waiting.get(), 200);
  EXPECT_THAT(exported(), ElementsAre(StartsWith("a,")));
}

TEST_F(Readings, AFullDatabaseAcknowledgesNothingAndRecoversWithoutARestart) {
  const auto set_most_pages = [&](int pages) {
    server->store().writer().write(
        [&](Database& db) { db.execute_script(fmt::format("PRAGMA max_page_count = {}", pages)); });
  };
  set_most_pages(1);
  const Received refused = call("POST", "readings", many_rows("a", 1000));
  EXPECT_EQ(refused.status, 503);
  EXPECT_THAT(refused.body, HasSubstr("full"));
  EXPECT_THAT(exported(), IsEmpty());
  EXPECT_THAT(json("GET", "sensors")["sensors"], IsEmpty());
  set_most_pages(1'000'000);
  json("POST", "readings", many_rows("a", 1000));
  EXPECT_EQ(exported().size(), 1000);
}

TEST_F(Readings, JunkNamesCannotShutOutTheCampaignsOwn) {
  options.store.value_names = 2;
  restart();
  json("POST", "readings", "sensor,time,x,y\na,1772000000,1,2");
  EXPECT_EQ(call("POST", "readings", "sensor,time,z\na,1772000000,1").status, 400);
  EXPECT_EQ(json("POST", "readings", "sensor,time,x,pm25\na,1772000000,1,2")["accepted"], 1);
}

TEST_F(Readings, AQuantityAddedLaterFindsItsValuesInAnyLetterCase) {
  json("POST", "readings", "sensor,time,NO2\na,1772000000,1\na,1772000060,2");
  json("PUT", "", R"({"quantities": {"no2": {}}})");
  json("POST", "readings", "sensor,time,NO2\na,1772000060,3");
  EXPECT_THAT(exported(),
              ElementsAre("a,2026-02-25T06:13:20Z,,,1,1,uncalibrated", "a,2026-02-25T06:14:20Z,,,3,3,uncalibrated"));
  EXPECT_EQ(await_run(request_run())["outcomes"][0]["readings"], 2);
}

TEST_F(Readings, AMoveOrASwapNeverChangesThePast) {
  json("POST", "sensors", "sensor,model,lat,lon\nbalcony,SDS011,50.5,1.5");
  json("POST", "readings", "sensor,time,pm25\nbalcony,2026-03-01T12:00:00Z,1\nbalcony,2026-03-09T12:00:00Z,2");
  json("PATCH", "sensors", R"([{"sensor": "balcony", "lat": 48.5, "lon": 2.5, "from": "2026-03-05"},
                               {"sensor": "balcony", "model": "SPS30", "event": "swap", "from": "2026-03-07"}])");
  restart();
  EXPECT_EQ(json("GET", "sensors/balcony")["history"], Json::parse(R"([
      {"from": null, "model": "SDS011", "lat": 50.5, "lon": 1.5, "new_hardware": false},
      {"from": "2026-03-05T00:00:00Z", "model": "SDS011", "lat": 48.5, "lon": 2.5, "new_hardware": false},
      {"from": "2026-03-07T00:00:00Z", "model": "SPS30", "lat": 48.5, "lon": 2.5, "new_hardware": true}])"));
  const Json features = json("GET", "readings?format=geojson")["features"];
  EXPECT_EQ(features[0]["geometry"]["coordinates"], Json::array({1.5, 50.5}));
  EXPECT_EQ(features[1]["geometry"]["coordinates"], Json::array({2.5, 48.5}));
}

TEST_F(Readings, ChangingSettingsDropsNoDataAndAnUnknownKeyIsRefusedByName) {
  json("POST", "readings", many_rows("a", 1));
  EXPECT_THAT(call("PUT", "", R"({"quantities": {"pm25": {"distnace_m": 1}}})").body, HasSubstr("distnace_m"));
  EXPECT_EQ(call("PUT", "/v1/campaigns/a%22b", "{}").status, 400);
  const Json settings = json("PUT", "", R"({"quantities": {"no2": {"datasheet": {"gain": 4}}}})");
  restart();
  EXPECT_EQ(json("GET", ""), settings);
  EXPECT_THAT(call("GET", "readings").body, StartsWith("sensor,time,lat,lon,no2,pm25,no2_calibrated,no2_status\na,"));
  EXPECT_EQ(calibration_of("a")["gain"], 4);
}

TEST_F(Readings, ACityGetsTheSameCalibrationAsWithoutAServer) {
  const City city = simulate_city({.bikes = 20, .days = 3, .blocks = 4});
  const std::vector<Series> series = split_by_sensor(city.readings);
  for (std::size_t index = 0; index < series.size(); ++index) {
    const Sensor& sensor = city.sensors[index];
    Json entry = {{"sensor", sensor.name}, {"role", name_of(sensor.role)}};
    if (const SensorFacts* facts = sensor.facts_at(kAfterAll)) {
      entry["model"] = facts->model;
      if (facts->position) entry.update({{"lat", facts->position->lat}, {"lon", facts->position->lon}});
    }
    const std::string token = json("POST", "sensors", dump(entry))["sensors"][0]["token"];
    std::string csv;
    ExportWriter writer(ExportFormat::kCsv, {"pm25"}, {});
    writer.begin(csv);
    writer.write(csv, sensor.name, series[index], {});
    EXPECT_EQ(json("POST", "readings", csv, token)["accepted"], series[index].size());
    if (index == series.size() / 2) merge_uploads(server->store(), *server->store().find_campaign("town"));
  }
  EXPECT_EQ(await_run(request_run())["state"], "done");
  restart();

  const Outcome expected = calibrate(MemorySource(city.readings), city.sensors, {.name = "pm25"});
  EXPECT_GT(std::ranges::count(expected.calibrations, Status::kAbsolute, &Calibration::status), 10);
  for (const Calibration& calibration : expected.calibrations) {
    const Json served = calibration_of(calibration.sensor);
    EXPECT_EQ(served["status"], name_of(calibration.status));
    EXPECT_NEAR(served["gain"].get<double>(), calibration.latest().gain, 1e-6);
  }
}

}  // namespace
}  // namespace crowdcal
