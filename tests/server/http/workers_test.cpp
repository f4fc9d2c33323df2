#include "server/http/workers.hpp"

#include <gmock/gmock.h>

#include <future>
#include <string>

namespace crowdcal {
namespace {

TEST(Workers, ALaneTakesOneThreadHoweverManyTasksItHas) {
  std::promise<void> release;
  std::promise<void> other_has_run;
  http::Workers workers(2);
  const auto blocked = [until = release.get_future().share()] { until.wait(); };
  for (int task = 0; task < 5; ++task) workers.post(blocked, 7);
  workers.post([&] { other_has_run.set_value(); }, 8);
  EXPECT_EQ(other_has_run.get_future().wait_for(std::chrono::seconds(20)), std::future_status::ready);
  EXPECT_EQ(workers.waiting(7), 4);
  EXPECT_EQ(workers.waiting(9), 0);
  release.set_value();
}

TEST(Workers, LanesTakeTurnsAndAllIsDoneBeforeTheEnd) {
  std::string order;
  {
    std::promise<void> release;
    http::Workers workers(1);
    workers.post([until = release.get_future().share()] { until.wait(); });
    for (const char lane : std::string("aaabbc")) workers.post([&order, lane] { order += lane; }, lane);
    release.set_value();
  }
  EXPECT_EQ(order, "abcaba");
}

}  // namespace
}  // namespace crowdcal
