#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace crowdcal {

// Calls task(0) to task(count - 1) on up to `threads` threads, the caller's among them, and rethrows a task's
// exception. Tasks that write only to their own slots give the same result with any number of threads.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task);

// [0, count) cut into a few ranges. The cuts depend on the count alone, so sums taken by range and then added up are
// the same with any number of threads.
class Ranges {
 public:
  explicit Ranges(std::size_t count) : count_(count), size_(std::clamp<std::size_t>(count / kLeastItems, 1, kMost)) {}

  std::size_t size() const { return size_; }

  // Calls task(range, first, last) for each.
  template <class Task>
  void run(unsigned threads, Task task) const {
    if (size_ == 1) return task(0, 0, count_);
    parallel_for(size_, threads,
                 [&](std::size_t range) { task(range, count_ * range / size_, count_ * (range + 1) / size_); });
  }

 private:
  static constexpr std::size_t kLeastItems = 10'000;  // Fewer would not pay for starting a thread.
  static constexpr std::size_t kMost = 16;

  std::size_t count_;
  std::size_t size_;
};

}  // namespace crowdcal
