#include <fmt/format.h>

#include <atomic>
#include <fstream>
#include <future>
#include <sstream>

#include "core/support/random.hpp"
#include "proto/text/time.hpp"
#include "server/store/merge.hpp"
#include "server/store/retention.hpp"
#include "server/store/uploads.hpp"
#include "tests/server/support/server_test.hpp"

namespace crowdcal {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr std::int64_t kStart = 1'772'000'000;

std::string files_in(const std::filesystem::path& folder) {
  std::ostringstream bytes;
  // Closing a file drops the process's locks on it, which harms nothing while no other process uses it.
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.file_size() > 0) bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
  }
  return bytes.str();
}

// The engine counts the readings that it saw, and warns of each sensor that had any.
class Erasing : public ServerTest {
 protected:
  Erasing() {
    options.merge.after = 1h;
    options.calibrator = [this](const ReadingSource& source, std::span<const Sensor> sensors,
                                const QuantitySettings& settings, const RunOptions&) {
      Outcome outcome{.quantity = settings.name};
      for (const Sensor& sensor : sensors) outcome.calibrations.push_back({.sensor = sensor.name});
      for (const std::int64_t day : source.days()) {
        for (const SensorSeries& part : source.read_day(day)) {
          outcome.readings += part.series.size();
          outcome.warnings.push_back(sensors[part.sensor].name + " was about");
        }
      }
      ++started;
      while (is_held) std::this_thread::sleep_for(1ms);
      return outcome;
    };
    restart();
  }
  ~Erasing() override {
    is_held = false;
    server.reset();
  }

  Received post(std::string_view sensor, std::int64_t time_s, double value = 12) {
    return call("POST", "readings",
                fmt::format(R"({{"sensor": "{}", "time": {}, "pm25": {}}})", sensor, time_s, value));
  }
  Campaign& town() { return *server->store().find_campaign("town"); }
  void merge() { merge_uploads(server->store(), town()); }

  std::string all_files() const { return files_in(folder.path()); }

  std::atomic<int> started = 0;
  std::atomic<bool> is_held = false;
};

std::string bytes_of(double value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

TEST_F(Erasing, TakesExactlyTheSpanFromBlocksAndUploadsAndRefusesItAfterwards) {
  Random random(1);
  std::set<std::pair<std::string, std::int64_t>> expected;
  std::set<std::pair<std::string, std::int64_t>> refused;
  const auto time_s = [&] { return kStart + 3600 * static_cast<std::int64_t>(random.below(1000)); };
  for (int round = 0; round < 25; ++round) {
    std::string csv = "sensor,time,pm25\n";
    for (int row = 0; row < 200; ++row) {
      const std::pair reading(fmt::format("s{}", row % 3), time_s());
      csv += fmt::format("{},{},1\n", reading.first, reading.second);
      if (!refused.contains(reading)) expected.insert(reading);
    }
    json("POST", "readings", csv);
    if (random.chance(0.5)) merge();
    if (random.chance(0.2)) restart();

    const std::string sensor = random.chance(0.7) ? fmt::format("s{}", random.below(3)) : "";
    const std::int64_t from = time_s();
    const std::int64_t to = from + 3600 * static_cast<std::int64_t>(1 + random.below(60));
    for (const std::string name : {"s0", "s1", "s2"}) {
      for (std::int64_t time = from; time < to && (sensor.empty() || name == sensor); time += 3600)
        refused.emplace(name, time);
    }
    const std::size_t erased = std::erase_if(expected, [&](const auto& reading) { return refused.contains(reading); });
    const std::string query = fmt::format("from={}&to={}{}{}", from, to, sensor.empty() ? "" : "&sensor=", sensor);
    ASSERT_EQ(json("DELETE", "readings?" + query)["erased"], erased);

    std::set<std::pair<std::string, std::int64_t>> found;
    for (const std::string& line : exported()) found.emplace(line.substr(0, 2), *parse_time(line.substr(3, 20)) / 1000);
    ASSERT_EQ(found, expected);
  }
}

TEST_F(Erasing, LeavesNoByteInTheFiles) {
  Random random(2);
  std::vector<std::string> traces;
  for (int upload = 0; upload < 600; ++upload) {
    const std::string sensor = random.chance(0.4) ? "leaver" : fmt::format("s{}", random.below(5));
    std::string csv = "sensor,time,pm25\n";
    for (std::size_t rows = 1 + random.below(random.chance(0.05) ? 300 : 20); rows > 0; --rows) {
      const double value = random.uniform(1, 100);
      csv += fmt::format("{},{},{}\n", sensor, kStart + 86'400 * (upload % 40) + random.below(9000), value);
      if (sensor == "leaver") traces.push_back(bytes_of(value));
    }
    json("POST", "readings", csv);
    if (upload % 70 != 0) continue;
    merge();
    server->store().read([&](Database& db) {
      Query row = db.query("SELECT data FROM block JOIN sensor ON sensor.id = sensor_id WHERE name = 'leaver'");
      // The checksum and what comes just before it, since other parts can be alike in any two blocks.
      while (row.step()) traces.emplace_back(row.bytes(0).substr(row.bytes(0).size() - 8));
    });
  }
  const auto traces_left = [&] {
    const std::set<std::string_view> wanted(traces.begin(), traces.end());
    const std::string bytes = all_files();
    std::size_t count = 0;
    for (std::size_t at = 0; at < bytes.size() && count < 1000; ++at) {
      count += bytes[at] != 0 && wanted.contains(std::string_view(bytes).substr(at, 8)) ? 1 : 0;
    }
    return count;
  };
  ASSERT_GT(traces_left(), 100);
  EXPECT_EQ(json("DELETE", "readings?sensor=leaver")["overwritten"], true);
  EXPECT_EQ(traces_left(), 0);
}

TEST(ScrubbedPages, KeepNoCopyOfARowThatMovedBeforeItWasDeleted) {
  const ScratchFolder folder;
  Database db(folder.path() / "db", Database::Mode::kWrite);
  db.execute_script(
      "PRAGMA secure_delete = ON; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; "
      "CREATE TABLE t (id INTEGER PRIMARY KEY, text); CREATE INDEX by_text ON t (text); BEGIN");
  Random random(3);
  for (std::size_t row = 0; row < 6000; ++row) {
    std::string text;
    const std::string word = fmt::format("OWNER{}", random.below(5));
    for (std::size_t words = 5 + random.below(random.chance(0.1) ? 2000 : 150); words > 0; --words) text += word;
    db.execute("INSERT INTO t VALUES (NULL, ?)", text);
    if (random.chance(0.6)) db.execute("DELETE FROM t WHERE id = ? - ?", row, random.below(100));
  }
  db.execute_script("COMMIT; DELETE FROM t WHERE text LIKE 'OWNER0%'");
  ASSERT_TRUE(db.checkpoint(0));
  db.execute("UPDATE t SET text = lower(text) WHERE id % 7 = 0");
  const std::string bytes = files_in(folder.path());
  EXPECT_NE(bytes.find("OWNER1"), std::string::npos);
  EXPECT_EQ(bytes.find("OWNER0"), std::string::npos);
  EXPECT_EQ(db.integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
}

TEST_F(Erasing, OverwritesOnceALongReaderHasGone) {
  post("a", kStart, 12.3456789);
  {
    Database backup(server->store().folder().database_file(), Database::Mode::kRead);
    const Transaction reading(backup, Database::Mode::kRead);
    backup.integer("SELECT count(*) FROM upload");
    EXPECT_EQ(json("DELETE", "readings?sensor=a")["overwritten"], false);
    EXPECT_THAT(exported(), IsEmpty());
  }
  EXPECT_TRUE(eventually([&] { return all_files().find(bytes_of(12.3456789)) == std::string::npos; }));
}

TEST_F(Erasing, AResendDoesNotUndoItAndLaterReadingsAreTakenEvenFromAFastClock) {
  const std::int64_t now_s = wall_clock_ms() / 1000;
  post("a", kStart);
  post("a", now_s + 7200);
  EXPECT_EQ(json("DELETE", "readings?sensor=a")["erased"], 2);
  EXPECT_EQ(json("GET", "sensors/a")["newest_reading"], nullptr);
  restart();
  const Received resent = post("a", kStart);
  EXPECT_EQ(resent.status, 422);
  EXPECT_THAT(resent.body, HasSubstr("erased"));
  EXPECT_EQ(post("a", now_s + 7200).status, 422);
  EXPECT_EQ(call("POST", "/write?db=town&precision=s", fmt::format("air,sensor=a pm25=1 {}", kStart)).status, 400);
  EXPECT_THAT(exported(), IsEmpty());
  EXPECT_EQ(post("a", now_s + 600).status, 200);
  EXPECT_EQ(post("b", kStart).status, 200);
}

TEST_F(Erasing, AFloodOfFutureReadingsIsRefusedWithoutANoteOfEach) {
  const std::int64_t first_s = wall_clock_ms() / 1000 + 600;
  std::string csv = "time,pm25\n";
  for (int row = 0; row < 70'000; ++row) csv += fmt::format("{},1\n", first_s + row);
  json("POST", "readings?sensor=a", csv);
  EXPECT_EQ(json("DELETE", "readings?sensor=a")["erased"], 70'000);
  EXPECT_EQ(call("POST", "readings?sensor=a", csv).json()["rejected"], 70'000);
  EXPECT_EQ(post("a", first_s + 70'000).status, 200);
  server->store().read([](Database& db) { EXPECT_LE(db.integer("SELECT count(*) FROM erased_span"), 20'003); });
}

TEST_F(Erasing, ARejectionThatQuotesAPositionGoesThoughNothingWasStored) {
  const std::string token = enrol("a");
  call("POST", "readings", R"({"time": 1772000000, "lat": "50.951234N", "lon": 1.8, "pm25": 1})", token);
  restart();
  ASSERT_THAT(call("GET", "sensors/a").body, HasSubstr("50.951234"));
  EXPECT_EQ(json("DELETE", "readings", "", token)["overwritten"], true);
  EXPECT_THAT(call("GET", "sensors/a").body, testing::Not(HasSubstr("50.951234")));
  EXPECT_EQ(all_files().find("50.951234"), std::string::npos);
}

TEST_F(Erasing, AnUploadThatItOvertakesIsNotStored) {
  post("a", kStart);
  json("DELETE", "readings?sensor=a");
  const auto is_stored = [&](const std::string& sensor) {
    const Batch checked_before{{sensor}, {0}, {{kStart * 1000}, {kMissing}, {kMissing}, {{"pm25", {1}}}}};
    const auto stored = std::make_shared<std::promise<bool>>();
    const auto done = [=](const auto& error) { stored->set_value(!error); };
    return !append_upload(server->store(), server->store().find_campaign("town"), checked_before, done, 0) &&
           stored->get_future().get();
  };
  EXPECT_FALSE(is_stored("a"));
  EXPECT_TRUE(is_stored("b"));
}

TEST_F(Erasing, TheAdminCanMakeWayForACorrectedImport) {
  post("a", kStart);
  json("DELETE", "readings?sensor=a");
  json("DELETE", fmt::format("readings?sensor=a&from={}&to={}&resends=accept", kStart, kStart + 10));
  EXPECT_THAT((std::array{post("a", kStart - 1).status, post("a", kStart).status, post("a", kStart + 10).status}),
              ElementsAre(422, 200, 422));
}

TEST_F(Erasing, PastRunsNoLongerTellOfTheSensorAndANewRunFollows) {
  post("leaver", kStart);
  post("stayer", kStart);
  await_run(request_run());
  json("PUT", "runs/1/pin");
  is_held = true;
  const int next = json("DELETE", "readings?sensor=leaver")["run"];
  EXPECT_THAT(json("GET", "runs/1")["outcomes"][0]["warnings"], ElementsAre("stayer was about"));
  EXPECT_THAT(json("GET", "calibrations?run=1")["calibrations"], SizeIs(1));
  EXPECT_THAT(json("GET", "sensors/leaver/calibration/history")["calibrations"], IsEmpty());
  EXPECT_EQ(calibration_of("leaver")["run"], nullptr);
  EXPECT_EQ(calibration_of("stayer")["run"], 1);
  EXPECT_EQ(all_files().find("leaver was about"), std::string::npos);
  is_held = false;
  EXPECT_EQ(await_run(next)["outcomes"][0]["readings"], 1);
}

TEST_F(Erasing, ARunInFlightStartsAfresh) {
  post("a", kStart);
  post("b", kStart);
  is_held = true;
  const int run = request_run();
  ASSERT_TRUE(eventually([&] { return started == 1; }));
  json("DELETE", "readings?sensor=a");
  is_held = false;
  EXPECT_EQ(await_run(run)["outcomes"][0]["readings"], 1);
}

TEST_F(Erasing, ReachesAnArraysArrivals) {
  json("PUT", "", R"({"array": {}})");
  const std::string heard = "event,microphone,time\nclap,a,1.5\nclap,b,1.6\nbang,a,9\n";
  json("POST", "arrivals", heard);
  EXPECT_EQ(json("DELETE", "readings?sensor=a")["erased"], 2);
  EXPECT_EQ(json("POST", "arrivals", heard + "pop,a,1.5\n")["rejected"], 2);
  EXPECT_THAT(call("GET", "arrivals").body,
              testing::MatchesRegex("event,microphone,time\npop,a,1.50*\nclap,b,1.60*\n"));
}

TEST_F(Erasing, NeverErasesMoreThanWasClearlyAskedFor) {
  const std::string token = enrol("a");
  post("a", kStart);
  post("b", kStart);
  for (const char* query :
       {"", "?sensor=", "?sensor=&from=2020-01-01", "?sensor=a&to=", "?sensors=a", "?sensor=a&from=soon",
        "?sensor=a&sensor=b", "?from=2026-02-25&to=2026-02-25", "?sensor=a&resends=yes"}) {
    EXPECT_EQ(call("DELETE", fmt::format("readings{}", query)).status, 400) << query;
  }
  EXPECT_EQ(call("DELETE", "readings?sensor=c").status, 404);
  EXPECT_EQ(call("DELETE", "readings", R"({"to": "2020-01-01"})", token).status, 400);
  EXPECT_EQ(call("DELETE", "readings?sensor=b", "", token).status, 403);
  EXPECT_EQ(call("DELETE", "readings?resends=accept", "", token).status, 403);
  EXPECT_THAT(exported(), SizeIs(2));
  EXPECT_EQ(json("DELETE", "readings", "", token)["erased"], 1);
  EXPECT_THAT(exported(), ElementsAre(testing::StartsWith("b,")));

  int allowed = 1;
  while (allowed < 50 && call("DELETE", "readings", "", token).status == 200) ++allowed;
  EXPECT_THAT(allowed, testing::AllOf(testing::Ge(20), testing::Le(40)));  // 20, unless midnight came between.
}

TEST_F(Erasing, RetentionDeletesOnlyOnceSetAndErasureStillReachesWhatRunsMadeOfTheExpired) {
  const std::int64_t now_s = wall_clock_ms() / 1000;
  post("old", now_s - 32 * kDayMs / 1000);
  post("new", now_s - 30 * kDayMs / 1000 + 600);
  merge();
  await_run(request_run());
  EXPECT_FALSE(expire_oldest_day(server->store(), town(), kAfterAll));
  EXPECT_EQ(json("GET", "retention")["days"], nullptr);
  EXPECT_EQ(call("PUT", "retention", R"({"days": 0})").status, 400);

  json("PUT", "retention", R"({"days": 30})");
  ASSERT_TRUE(eventually([&] { return exported().size() == 1; }));
  EXPECT_FALSE(expire_oldest_day(server->store(), town(), wall_clock_ms()));
  EXPECT_THAT(exported(), ElementsAre(testing::StartsWith("new,")));
  EXPECT_EQ(calibration_of("old")["run"], 1);
  json("DELETE", "readings?sensor=old");
  EXPECT_THAT(json("GET", "calibrations?run=1")["calibrations"], SizeIs(1));

  json("PUT", "retention", R"({"days": null})");
  EXPECT_FALSE(expire_oldest_day(server->store(), town(), kAfterAll));
}

}  // namespace
}  // namespace crowdcal
