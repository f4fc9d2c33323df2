// A process changes its files only by system calls, so the files before each of them are all that a kill can leave.
#include <fmt/format.h>

#include <set>

#include "server/store/check.hpp"
#include "server/store/merge.hpp"
#include "server/store/schema.hpp"
#include "tests/server/support/faulty_disk.hpp"
#include "tests/server/support/server_test.hpp"

namespace crowdcal {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Kills : protected FaultyDisk, public ServerTest {
 protected:
  Kills() {
    options.merge.after = std::chrono::hours(1);
    restart();
  }

  // Two days at one place, in air that is the same for every sensor.
  void post(std::string_view sensor, double gain, int first_minute = 0) {
    std::string csv = "sensor,time,lat,lon,pm25\n";
    for (int row = 0; row < 96; ++row) {
      const int time_s = 1'772'409'600 + 1800 * row + 60 * first_minute;
      csv += fmt::format("{},{},50.95,1.86,{}\n", sensor, time_s, gain * (10 + row * 37 % 41));
    }
    json("POST", "readings", csv);
  }
  void merge() { merge_uploads(server->store(), *server->store().find_campaign("town")); }
  void checkpoint() {
    ASSERT_TRUE(eventually([&] { return server->store().purge(); }));
  }

  // `inspect` gets each database as the kill left it. Then the server starts on it, and `use` is called.
  void after_each_kill(const std::function<void()>& work, const std::function<void(Database&)>& inspect,
                       const std::function<void()>& use) {
    checkpoint();
    const std::vector<Remains> all = kill_at_every_step(folder.path(), [&] {
      work();
      checkpoint();
    });
    EXPECT_GT(all.size(), 15);
    for (std::size_t step = 0; step < all.size() && !HasFailure(); ++step) {
      SCOPED_TRACE(fmt::format("killed at step {} of {}", step, all.size()));
      const ScratchFolder seen;
      lay_out(all[step], seen.path());
      Database db(database_file_in(seen.path()), Database::Mode::kRead);
      inspect(db);

      const ScratchFolder left;
      lay_out(all[step], left.path());
      options.data = left.path();
      restart();
      use();
      server.reset();
      EXPECT_THAT(check_database(database_file_in(left.path())).faults, IsEmpty());
    }
  }
};

TEST_F(Kills, AMergeIsDoneOrNotBegun) {
  post("a", 1);
  post("b", 2);
  merge();
  post("a", 3);     // It replaces merged values,
  post("b", 2, 5);  // this adds to a merged day,
  post("c", 4);     // and this is new.
  const std::vector<std::string> expected = exported();
  std::set<std::pair<std::int64_t, std::int64_t>> states;
  after_each_kill([&] { merge(); },
                  [&](Database& db) {
                    states.emplace(db.integer("SELECT count(*) FROM upload").value_or(0),
                                   db.integer("SELECT sum(readings) FROM block").value_or(0));
                  },
                  [&] {
                    EXPECT_EQ(exported(), expected);
                    merge();
                    EXPECT_EQ(exported(), expected);
                  });
  EXPECT_THAT(states, ElementsAre(std::pair(0, 384), std::pair(3, 192)));
}

TEST_F(Kills, ARunLeavesAllOfItsResultsOrIsRunAgain) {
  enrol("station", "reference");
  post("station", 1);
  post("a", 2);
  await_run(request_run());
  post("a", 3);
  post("b", 4);
  merge();
  std::set<std::pair<std::string, std::int64_t>> states;
  after_each_kill([&] { await_run(request_run()); },
                  [&](Database& db) {
                    Query row = db.query("SELECT state, (SELECT count(*) FROM calibration) FROM run ORDER BY id DESC");
                    row.step();
                    states.emplace(row.text(0), row.integer(1));
                  },
                  [&] {
                    const int latest = call("GET", "runs/2").status == 200 ? 2 : 1;
                    EXPECT_EQ(await_run(latest)["state"], "done");
                    EXPECT_EQ(calibration_of("a")["run"], latest);
                    EXPECT_NEAR(calibration_of("a")["gain"].get<double>(), latest == 2 ? 3 : 2, 1e-3);
                  });
  using State = std::pair<std::string, std::int64_t>;
  EXPECT_THAT(states, ElementsAre(State("done", 2), State("done", 5), State("queued", 2), State("running", 2)));
}

TEST_F(Kills, AnErasureIsDoneOrNotBegun) {
  post("a", 1);
  post("b", 2);
  merge();
  post("a", 1, 5);
  std::set<std::pair<std::size_t, int>> states;
  after_each_kill([&] { await_run(json("DELETE", "readings?sensor=a")["run"]); }, [](Database&) {},
                  [&] {
                    const std::size_t rows = exported().size();
                    states.emplace(rows, call("POST", "readings", "sensor,time,pm25\na,1772409600,1").status);
                  });
  EXPECT_THAT(states, ElementsAre(std::pair(96, 422), std::pair(288, 200)));
}

TEST_F(Kills, AMigrationGoesOnFromTheLastWholeStep) {
  post("a", 1);
  post("b", 2);
  merge();
  server.reset();
  // Neither step could be applied twice, or in part, unnoticed.
  std::vector<std::string_view> steps(migrations().begin(), migrations().end());
  steps.insert(steps.end(), {"CREATE TABLE moved AS SELECT * FROM block; DROP TABLE block",
                             "UPDATE moved SET readings = readings * 2; ALTER TABLE moved ADD COLUMN added"});
  const auto upgrade = [&](const std::filesystem::path& data) {
    Database db(database_file_in(data), Database::Mode::kWrite);
    const std::size_t found = schema_version(db, steps.size());
    migrate(db, steps);
    EXPECT_EQ(db.integer("SELECT sum(readings) FROM moved WHERE added IS NULL"), 2 * 192);
    EXPECT_EQ(db.integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
    return found - migrations().size();
  };
  std::set<std::size_t> steps_found;
  for (const Remains& remains : kill_at_every_step(folder.path(), [&] { upgrade(folder.path()); })) {
    const ScratchFolder left;
    lay_out(remains, left.path());
    steps_found.insert(upgrade(left.path()));
  }
  EXPECT_THAT(steps_found, ElementsAre(0, 1, 2));
}

TEST_F(Kills, TheFirstStartCanBeCutShort) {
  server.reset();
  const ScratchFolder first;
  const std::vector<Remains> all = kill_at_every_step(first.path(), [&] { const Store store(first.path()); });
  EXPECT_GT(all.size(), 30);
  for (const Remains& remains : all) {
    const ScratchFolder left;
    lay_out(remains, left.path());
    Store store(left.path());
    EXPECT_TRUE(store.put_campaign("town", {}));
    store.read([](Database& db) {
      EXPECT_EQ(db.integer("PRAGMA user_version"), migrations().size());
      EXPECT_EQ(db.integer("PRAGMA auto_vacuum"), 2);
    });
  }
}

}  // namespace
}  // namespace crowdcal
