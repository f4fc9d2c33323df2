#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace crowdcal::http {

// Threads for work that would hold up the I/O thread. Tasks must not throw. The destructor finishes those queued.
class Workers {
 public:
  explicit Workers(unsigned threads);

  void post(std::function<void()> task);
  std::size_t waiting() const;

 private:
  void work(const std::stop_token& stop);

  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace crowdcal::http
