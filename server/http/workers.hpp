#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace crowdcal::http {

// Threads for work that would hold up the I/O thread. Tasks must not throw. The destructor finishes those queued.
class Workers {
 public:
  explicit Workers(unsigned threads);

  // Tasks that share a lane take one thread at most, and each waits its turn behind the other lanes' tasks.
  using Lane = std::optional<std::int64_t>;

  void post(std::function<void()> task, Lane lane = {});
  // How many a new task would have to wait for.
  std::size_t waiting(Lane lane = {}) const;

 private:
  struct Task {
    std::function<void()> run;
    Lane lane;
  };

  void work(const std::stop_token& stop);
  void advance(std::int64_t lane);

  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Task> tasks_;
  std::map<std::int64_t, std::deque<Task>> held_back_;  // For each lane that has a task queued or running.
  std::vector<std::jthread> threads_;
};

}  // namespace crowdcal::http
