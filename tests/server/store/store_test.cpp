#include <gmock/gmock.h>

#include <future>

#include "core/support/random.hpp"
#include "server/store/merge.hpp"
#include "server/store/schema.hpp"
#include "server/store/stored_readings.hpp"
#include "server/store/uploads.hpp"
#include "tests/server/support/scratch.hpp"
#include "tests/server/support/series.hpp"

namespace crowdcal {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t kFirstDay = 20'500;

// Three sensors over three days, at so few distinct times that readings often replace each other.
Batch random_batch(Random& random, std::size_t rows) {
  Batch batch{.sensor_names = {"a", "b", "c"},
              .rows = {.columns = {{"pm25", {}}, {random.chance(0.5) ? "rh" : "t", {}}}}};
  while (batch.rows.size() < rows) {
    const bool has_position = random.chance(0.7);
    batch.sensor.push_back(batch.sensor.size() < 3 ? batch.sensor.size() : random.below(3));
    batch.rows.time_ms.push_back(kFirstDay * kDayMs + random.below(900) * (kDayMs / 300));
    batch.rows.lat.push_back(has_position ? random.uniform(50, 51) : kMissing);
    batch.rows.lon.push_back(has_position ? random.uniform(1, 2) : kMissing);
    for (Column& column : batch.rows.columns)
      column.values.push_back(random.chance(0.8) ? random.below(999) / 10.0 : kMissing);
  }
  return batch;
}

Batch one_reading(std::int64_t second, double value) {
  return {{"a"}, {0}, {{kFirstDay * kDayMs + 1000 * second}, {kMissing}, {kMissing}, {{"pm25", {value}}}}};
}

class StoreTest : public testing::Test {
 protected:
  StoreTest() { reopen(); }

  void reopen(const StoreLimits& limits = {}) {
    store.emplace(folder.path(), limits);
    store->put_campaign("town", {});
    campaign = store->find_campaign("town");
  }

  std::optional<UploadRefusal> append(const Batch& batch) {
    const auto stored = std::make_shared<std::promise<bool>>();
    const auto refusal = append_upload(*store, campaign, batch, [=](const auto& error) { stored->set_value(!error); });
    EXPECT_TRUE(refusal || stored->get_future().get());
    return refusal;
  }

  std::int64_t count(const char* sql) {
    std::int64_t result = 0;
    store->read([&](Database& db) { result = db.integer(sql).value_or(0); });
    return result;
  }

  std::vector<double> values() {
    return StoredReadings(*store, snapshot_of(*campaign)).read(0, kFirstDay).column("pm25").values;
  }

  ScratchFolder folder;
  std::optional<Store> store;
  std::shared_ptr<Campaign> campaign;
};

TEST_F(StoreTest, ShowsTheSameReadingsAsMemoryWheneverMergesAndRestartsCome) {
  Random random(1);
  Batch all{.sensor_names = {"a", "b", "c"}};
  for (int round = 1; round <= 60; ++round) {
    const Batch batch = random_batch(random, 3 + random.below(round == 1 ? 9000 : 200));
    append(batch);
    all.sensor.append_range(batch.sensor);
    all.rows.append(batch.rows);
    if (random.chance(0.4)) merge_uploads(*store, *campaign, random.chance(0.5) ? 1 : SIZE_MAX);
    if (random.chance(0.1)) reopen();
    if (round % 10 != 0) continue;

    const MemorySource expected(all);
    const StoredReadings stored(*store, snapshot_of(*campaign));
    merge_uploads(*store, *campaign);  // A reader that has begun must not notice.
    ASSERT_EQ(stored.days(), expected.days());
    for (const std::int64_t day : expected.days()) {
      const std::vector<SensorSeries> parts = stored.read_day(day);
      for (const SensorSeries& part : expected.read_day(day)) {
        ASSERT_EQ(exact_content(parts.at(part.sensor).series), exact_content(part.series));
        ASSERT_EQ(exact_content(stored.read(part.sensor, day)), exact_content(part.series));
      }
    }
    EXPECT_EQ(count("SELECT count(*) FROM upload"), 0);
    EXPECT_EQ(campaign->state.lock()->backlog_bytes, 0);
  }
}

TEST_F(StoreTest, KeepsADayInFewBlocksHoweverOftenItIsMerged) {
  for (int merge = 0; merge < 100; ++merge) {
    Batch batch = one_reading(50 * merge, 1);
    for (int row = 1; row < 50; ++row) batch.rows.append(one_reading(50 * merge + row, row).rows);
    batch.sensor.resize(50);
    append(batch);
    merge_uploads(*store, *campaign);
    // Each block is over twice the next, and all but the last are over 128 rows: 128 * (2^6 - 1) > 5000.
    ASSERT_LE(count("SELECT count(*) FROM block"), 6);
  }
  EXPECT_EQ(values().size(), 5000);
}

TEST_F(StoreTest, GivesBackTheRoomThatUploadsTookOnceTheyAreMerged) {
  Random random(2);
  append(random_batch(random, 50'000));
  merge_uploads(*store, *campaign);
  const auto bytes_on_disk = [&] {
    std::uintmax_t bytes = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) bytes += file.file_size();
    return bytes;
  };
  EXPECT_GT(bytes_on_disk(), 2'000'000);
  store->release_free_pages();
  EXPECT_LT(bytes_on_disk(), 300'000);  // The empty tables, and 2,700 distinct readings.
  EXPECT_EQ(values().size(), 300);
}

TEST_F(StoreTest, ReportsDamageAndServesTheRest) {
  append(one_reading(1, 10));
  merge_uploads(*store, *campaign);
  append(one_reading(2, 20));
  store->writer().write([](Database& db) {
    db.execute("UPDATE block SET data = zeroblob(40)");
    db.execute("UPDATE upload SET data = zeroblob(40)");
  });
  append(one_reading(3, 30));
  merge_uploads(*store, *campaign);

  const StoredReadings readings(*store, snapshot_of(*campaign));
  EXPECT_THAT(readings.read(0, kFirstDay).column("pm25").values, testing::ElementsAre(30));
  EXPECT_EQ(readings.damaged(), 2);
  EXPECT_FALSE(readings.was_whole());
}

TEST_F(StoreTest, RefusesUploadsWhileTooManyWaitForAMerge) {
  reopen({.backlog_bytes = 10});
  EXPECT_EQ(append(one_reading(1, 10)), std::nullopt);
  EXPECT_EQ(append(one_reading(2, 20)), UploadRefusal::kBusy);
  merge_uploads(*store, *campaign);
  EXPECT_EQ(append(one_reading(3, 30)), std::nullopt);
  EXPECT_THAT(values(), testing::ElementsAre(10, 30));
}

TEST_F(StoreTest, OneFailedWriteDoesNotCostTheOthersOfItsCommit) {
  std::promise<void> release;
  std::vector<bool> failed;
  const auto note = [&](const std::exception_ptr& error) { failed.push_back(error != nullptr); };
  store->writer().submit({[go = release.get_future().share()](Database&) { go.wait(); }, note});
  for (const char* name : {"x", "y", "x", "z"}) {
    store->writer().submit({[=](Database& db) { db.execute("INSERT INTO dictionary VALUES (1, ?, '')", name); }, note});
  }
  release.set_value();
  store->writer().write([](Database&) {});
  EXPECT_THAT(failed, testing::ElementsAre(false, false, false, true, false));
  EXPECT_EQ(count("SELECT count(*) FROM dictionary"), 3);
}

TEST_F(StoreTest, SyncsEveryCommitAndKeepsItsFilesPrivate) {
  store->writer().write([](Database& db) { EXPECT_EQ(db.integer("PRAGMA synchronous"), 2); });
  EXPECT_EQ(store->folder().admin_token(), store->folder().admin_token());
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    EXPECT_EQ(file.status().permissions(), std::filesystem::perms{0600}) << file.path();
  }
}

TEST_F(StoreTest, RefusesAFolderThatIsInUse) {
  EXPECT_THAT([&] { Store(folder.path()); }, ThrowsMessage<std::runtime_error>(HasSubstr("another server")));
}

TEST_F(StoreTest, RefusesADatabaseFromANewerVersion) {
  store->writer().write([](Database& db) { db.execute_script("PRAGMA user_version = 1000"); });
  EXPECT_THAT([&] { reopen(); }, ThrowsMessage<StoreError>(HasSubstr("newer crowdcal")));
}

TEST_F(StoreTest, DeletingACampaignLeavesNoRows) {
  append(one_reading(1, 10));
  merge_uploads(*store, *campaign);
  append(one_reading(2, 20));
  const StoredReadings under_way(*store, snapshot_of(*campaign));
  store->delete_campaign(*campaign);
  EXPECT_EQ(
      count("SELECT (SELECT count(*) FROM block) + (SELECT count(*) FROM upload) + (SELECT count(*) FROM sensor)"), 0);
  EXPECT_FALSE(under_way.was_whole());
}

TEST(Migrate, AppliesOnlyTheMissingStepsAndUndoesOneThatFails) {
  const ScratchFolder folder;
  Database db(folder.path() / "db", Database::Mode::kWrite);
  std::vector<std::string_view> steps = {"CREATE TABLE t (n); INSERT INTO t VALUES (1)"};
  migrate(db, steps);
  steps.insert(steps.end(), {"UPDATE t SET n = n + 10", "UPDATE t SET n = 0; NONSENSE"});
  EXPECT_THROW(migrate(db, steps), StoreError);
  EXPECT_EQ(db.integer("SELECT n FROM t"), 11);
  steps.back() = "UPDATE t SET n = n + 100";
  migrate(db, steps);
  migrate(db, steps);
  EXPECT_EQ(db.integer("SELECT n FROM t"), 111);
}

TEST(Migrate, LeavesAnotherProgramsDatabaseAlone) {
  const ScratchFolder folder;
  Database db(folder.path() / "db", Database::Mode::kWrite);
  db.execute_script("CREATE TABLE theirs (n)");
  EXPECT_THAT([&] { migrate(db, migrations()); }, ThrowsMessage<StoreError>(HasSubstr("not a crowdcal database")));
  EXPECT_EQ(db.integer("SELECT count(*) FROM sqlite_schema"), 1);
}

}  // namespace
}  // namespace crowdcal
