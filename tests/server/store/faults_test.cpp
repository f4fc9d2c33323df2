#include <fmt/format.h>

#include <future>

#include "server/store/merge.hpp"
#include "server/store/stored_readings.hpp"
#include "tests/server/support/faulty_disk.hpp"
#include "tests/server/support/server_test.hpp"

namespace crowdcal {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::SizeIs;

// The disk comes first, so that it is there before the server starts and after it stops.
class Faults : protected FaultyDisk, public ServerTest {
 protected:
  ~Faults() override { set(Fault::kNone); }

  Received post(int second, std::string_view sensor = "a") {
    return call("POST", "readings",
                fmt::format(R"({{"sensor": "{}", "time": {}, "pm25": 12}})", sensor, 1'772'000'000 + second));
  }
  void merge() { merge_uploads(server->store(), *server->store().find_campaign("town")); }

  void fill_the_disk() {
    ASSERT_TRUE(eventually([&] { return server->store().purge(); }));  // It leaves the log no room to reuse.
    set(Fault::kFull);
  }

  std::size_t readings_after_a_power_cut() const {
    const ScratchFolder left;
    cut_power(folder.path(), left.path());
    std::size_t count = 0;
    Store store(left.path());
    const std::shared_ptr<Campaign> town = store.find_campaign("town");
    if (!town || town->state.lock()->members.empty()) return 0;
    const StoredReadings readings(store, snapshot_of(*town));
    for (const std::int64_t day : readings.days()) count += readings.read(0, day).size();
    return count;
  }
};

TEST_F(Faults, APowerCutJustAfterAnAnswerLosesNothing) {
  for (int sent = 1; sent <= 12; ++sent) {
    if (sent % 3 == 0) merge();
    if (sent % 5 == 0) server->store().purge();
    ASSERT_EQ(post(sent).status, 200);
    ASSERT_EQ(readings_after_a_power_cut(), sent);
  }
}

TEST_F(Faults, TheAnswerWaitsForTheSync) {
  set(Fault::kSyncHangs);
  std::future<Received> answer = std::async(std::launch::async, [&] { return post(1); });
  EXPECT_TRUE(eventually(is_sync_hanging));
  EXPECT_EQ(call("GET", "/health").status, 200);
  EXPECT_EQ(answer.wait_for(100ms), std::future_status::timeout);
  set(Fault::kNone);
  EXPECT_EQ(answer.get().status, 200);
}

TEST_F(Faults, AFailedSyncIsNotAcknowledged) {
  post(1);
  set(Fault::kSyncFails);
  EXPECT_EQ(post(2).status, 503);
  set(Fault::kNone);
  EXPECT_THAT(exported(), SizeIs(1));
  EXPECT_EQ(post(3).status, 200);
  EXPECT_EQ(readings_after_a_power_cut(), 2);
}

TEST_F(Faults, AFullDiskRefusesWritesServesReadsAndRecoversWithoutARestart) {
  post(1);
  fill_the_disk();
  Received refused = post(2, "new");
  EXPECT_EQ(refused.status, 503);
  EXPECT_EQ(refused.headers["retry-after"], "5");
  EXPECT_THAT(refused.body, HasSubstr("disk is full"));
  EXPECT_EQ(call("POST", "/write?db=town", "air,sensor=a pm25=1").status, 503);
  EXPECT_EQ(call("POST", "sensors", R"([{"sensor": "new"}])").status, 503);
  EXPECT_EQ(call("POST", "runs").status, 503);
  EXPECT_EQ(call("DELETE", "readings?sensor=a").status, 503);
  EXPECT_THROW(merge(), DiskError);

  EXPECT_THAT(exported(), SizeIs(1));
  EXPECT_EQ(call("GET", "sensors/new").status, 404);
  EXPECT_EQ(call("GET", "sensors/a/calibration").status, 200);
  EXPECT_EQ(call("GET", "/health").status, 200);
  EXPECT_EQ(call("GET", "/ready", "", "").status, 503);
  EXPECT_THAT(call("GET", "/metrics").body, HasSubstr("\ncrowdcal_disk_failing 1\n"));

  set(Fault::kNone);
  EXPECT_EQ(post(2, "new").status, 200);
  EXPECT_EQ(call("GET", "/ready").status, 200);
  merge();
  EXPECT_EQ(await_run(request_run())["state"], "done");
  restart();
  EXPECT_THAT(exported(), SizeIs(2));
}

// A load balancer sends no writes to a server that is not ready.
TEST_F(Faults, ReadinessComesBackWithoutAnUpload) {
  fill_the_disk();
  post(1);
  EXPECT_THROW(server->store().probe_disk(), DiskError);
  EXPECT_EQ(call("GET", "/ready").status, 503);
  set(Fault::kNone);
  EXPECT_TRUE(eventually([&] { return call("GET", "/ready").status == 200; }));
}

}  // namespace
}  // namespace crowdcal
