#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <vector>

namespace crowdcal {

// Calls task(0) to task(count - 1) on up to `threads` threads, the caller's among them, and rethrows a task's
// exception. Tasks that write only to their own slots give the same result with any number of threads.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task);

// The same for tasks of different kinds. Put the longest first.
inline void side_by_side(unsigned threads, std::initializer_list<std::function<void()>> tasks) {
  parallel_for(tasks.size(), threads, [&](std::size_t index) { tasks.begin()[index](); });
}

// [0, count) cut into a power of two of ranges. The cuts depend on the count alone, so sums taken by range and then
// added up are the same with any number of threads.
class Ranges {
 public:
  explicit Ranges(std::size_t count, std::size_t most = kMost)
      : count_(count), size_(std::bit_floor(std::max<std::size_t>(std::min({count / kLeastItems, most, kMost}), 1))) {}

  std::size_t size() const { return size_; }

  // Calls task(first, last) for each.
  template <class Task>
  void run(unsigned threads, Task task) const {
    if (size_ == 1) return task(0, count_);
    parallel_for(size_, threads, [&](std::size_t range) { task(start(range), start(range + 1)); });
  }

  // Adds up what task(first, last) returns for each, by add(sum, part).
  template <class Task, class Add>
  auto sum(unsigned threads, Task task, Add add) const {
    if (size_ == 1) return task(0, count_);
    std::vector<decltype(task(0, 0))> parts(size_);
    parallel_for(size_, threads, [&](std::size_t range) { parts[range] = task(start(range), start(range + 1)); });
    for (std::size_t range = 1; range < size_; ++range) add(parts[0], parts[range]);
    return std::move(parts[0]);
  }

  // For a number, or a vector of things that can be added.
  template <class Task>
  auto sum(unsigned threads, Task task) const {
    return sum(threads, task, [](auto& total, const auto& part) {
      if constexpr (requires { total += part; }) {
        total += part;
      } else {
        for (std::size_t index = 0; index < total.size(); ++index) total[index] += part[index];
      }
    });
  }

 private:
  static constexpr std::size_t kLeastItems = 6'000;  // Fewer would not pay for starting a thread.
  static constexpr std::size_t kMost = 32;

  std::size_t start(std::size_t range) const { return count_ * range / size_; }

  std::size_t count_;
  std::size_t size_;
};

}  // namespace crowdcal
