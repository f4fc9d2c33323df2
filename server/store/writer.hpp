#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "server/store/sqlite.hpp"

namespace crowdcal {

// Both functions run on the writer's thread, in the order in which writes were submitted.
struct Write {
  // Changes only the database. It runs again if another write of its transaction fails.
  std::move_only_function<void(Database&)> apply;
  // Called with no error once the change is on disk, or with one if it was not made. It must not throw.
  std::move_only_function<void(const std::exception_ptr& error)> done;
};

// The one connection that writes and checkpoints. Whatever queues up during a commit shares the next one, and so one
// sync to disk. The destructor finishes what is queued.
class Writer {
 public:
  explicit Writer(Database db);

  void submit(Write write);
  // Waits for the commit, and throws if there was none. `committed` is the place to bring memory into line.
  void write(std::move_only_function<void(Database&)> apply, const std::function<void()>& committed = {});
  // Folds all that has been committed into the database file and empties the log. Writes wait meanwhile, so it gives
  // readers only a moment to finish, and returns false if one did not.
  bool checkpoint();
  // Returns once `done` has been called for every commit that a reader could see before now.
  void await_mirror();

  // Whether a write has failed on the disk, and none has been stored since.
  bool is_disk_failing() const { return is_disk_failing_; }
  std::uint64_t disk_failures() const { return disk_failures_; }

 private:
  void work(const std::stop_token& stop);
  void commit(std::span<Write> writes);

  Database db_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<Write> queue_;
  std::uint64_t groups_taken_ = 0;
  std::uint64_t groups_done_ = 0;
  std::condition_variable group_done_;
  std::atomic<bool> is_disk_failing_ = false;
  std::atomic<std::uint64_t> disk_failures_ = 0;
  std::jthread thread_;
};

}  // namespace crowdcal
