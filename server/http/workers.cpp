#include "server/http/workers.hpp"

#include <utility>

namespace crowdcal::http {

Workers::Workers(unsigned threads) {
  while (threads_.size() < threads) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void Workers::post(std::function<void()> task, Lane lane) {
  {
    const std::lock_guard lock(mutex_);
    if (lane) {
      const auto [held, is_first] = held_back_.try_emplace(*lane);
      if (!is_first) return held->second.push_back({std::move(task), lane});
    }
    tasks_.push_back({std::move(task), lane});
  }
  wake_.notify_one();
}

std::size_t Workers::waiting(Lane lane) const {
  const std::lock_guard lock(mutex_);
  const auto held = lane ? held_back_.find(*lane) : held_back_.end();
  return tasks_.size() + (held == held_back_.end() ? 0 : held->second.size());
}

void Workers::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task.run, nullptr)();
    lock.lock();
    if (task.lane) advance(*task.lane);
  }
}

void Workers::advance(std::int64_t lane) {
  std::deque<Task>& held = held_back_.at(lane);
  if (held.empty()) {
    held_back_.erase(lane);
    return;
  }
  tasks_.push_back(std::move(held.front()));
  held.pop_front();
  wake_.notify_one();
}

}  // namespace crowdcal::http
