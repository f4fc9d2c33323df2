#include "core/support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace crowdcal {

void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) task(index);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t started = 1; started < std::min<std::size_t>(threads, count); ++started) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace crowdcal
