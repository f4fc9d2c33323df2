#include "server/store/writer.hpp"

#include <future>

namespace crowdcal {

Writer::Writer(Database db) : db_(std::move(db)), thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Writer::submit(Write write) {
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(write));
  }
  wake_.notify_one();
}

void Writer::write(std::move_only_function<void(Database&)> apply, const std::function<void()>& committed) {
  std::promise<void> outcome;
  std::future<void> finished = outcome.get_future();
  submit({std::move(apply), [outcome = std::move(outcome), &committed](const std::exception_ptr& error) mutable {
            if (error) return outcome.set_exception(error);
            if (committed) committed();
            outcome.set_value();
          }});
  try {
    finished.get();
  } catch (...) {
    await_mirror();  // The writer lets go of the exception first: ThreadSanitizer cannot see its count of owners.
    throw;
  }
}

bool Writer::checkpoint() {
  constexpr int kWaitMs = 100;
  std::promise<bool> outcome;
  std::future<bool> is_done = outcome.get_future();
  submit({[](Database&) {},
          [this, outcome = std::move(outcome)](const auto&) mutable { outcome.set_value(db_.checkpoint(kWaitMs)); }});
  return is_done.get();
}

void Writer::await_mirror() {
  std::unique_lock lock(mutex_);
  group_done_.wait(lock, [this, taken = groups_taken_] { return groups_done_ >= taken; });
}

void Writer::work(const std::stop_token& stop) {
  for (std::vector<Write> writes;;) {
    {
      std::unique_lock lock(mutex_);
      if (!wake_.wait(lock, stop, [this] { return !queue_.empty(); })) return;
      writes.swap(queue_);
      ++groups_taken_;
    }
    commit(writes);
    writes.clear();
    {
      const std::lock_guard lock(mutex_);
      ++groups_done_;
    }
    group_done_.notify_all();
  }
}

void Writer::commit(std::span<Write> writes) {
  std::exception_ptr error;
  try {
    const std::int64_t changes_before = db_.total_changes();
    Transaction transaction(db_, Database::Mode::kWrite);
    for (Write& write : writes) write.apply(db_);
    transaction.commit();
    if (db_.total_changes() > changes_before) is_disk_failing_ = false;
  } catch (const DiskError&) {
    error = std::current_exception();
    is_disk_failing_ = true;
    if (writes.size() == 1) ++disk_failures_;
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  if (error && writes.size() > 1) {
    // One write's failure must not cost the others theirs.
    commit(writes.first(writes.size() / 2));
    commit(writes.subspan(writes.size() / 2));
    return;
  }
  for (Write& write : writes) write.done(error);
}

}  // namespace crowdcal
