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

void Writer::write(std::function<void(Database&)> apply, const std::function<void()>& committed) {
  const auto outcome = std::make_shared<std::promise<void>>();
  std::future<void> finished = outcome->get_future();
  submit({std::move(apply), [outcome, &committed](const std::exception_ptr& error) {
            if (error) return outcome->set_exception(error);
            if (committed) committed();
            outcome->set_value();
          }});
  finished.get();
}

void Writer::write_and_checkpoint(std::function<void(Database&)> apply) {
  write(std::move(apply), [this] { db_.checkpoint(); });
}

void Writer::await_mirror() {
  std::unique_lock lock(mutex_);
  group_done_.wait(lock, [this, taken = groups_taken_] { return groups_done_ >= taken; });
}

void Writer::work(const std::stop_token& stop) {
  for (std::vector<Write> writes;; writes.clear()) {
    {
      std::unique_lock lock(mutex_);
      if (!wake_.wait(lock, stop, [this] { return !queue_.empty(); })) return;
      writes.swap(queue_);
      ++groups_taken_;
    }
    commit(writes);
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
    Transaction transaction(db_, Database::Mode::kWrite);
    for (const Write& write : writes) write.apply(db_);
    transaction.commit();
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  if (error && writes.size() > 1) {
    // One write's failure must not cost the others theirs.
    commit(writes.first(writes.size() / 2));
    commit(writes.subspan(writes.size() / 2));
    return;
  }
  for (const Write& write : writes) write.done(error);
}

}  // namespace crowdcal
