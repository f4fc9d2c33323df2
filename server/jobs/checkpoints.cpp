#include "server/jobs/checkpoints.hpp"

#include <algorithm>

namespace crowdcal {

Checkpoint Checkpoints::take(const Key& key, std::int64_t erasures) {
  const auto entries = entries_.lock();
  const auto found = std::ranges::find(*entries, key, &Entry::key);
  if (found == entries->end()) return {};
  Checkpoint checkpoint = found->erasures == erasures ? std::move(found->checkpoint) : Checkpoint{};
  entries->erase(found);
  return checkpoint;
}

void Checkpoints::keep(Key key, std::int64_t erasures, Checkpoint checkpoint) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 30;
  if (!checkpoint.state) return;
  const auto entries = entries_.lock();
  entries->push_front({std::move(key), erasures, std::move(checkpoint)});
  std::size_t bytes = 0;
  // The newest stays whatever its size, which the campaign's own `max_visits` bounds.
  entries->remove_if([&](const Entry& entry) {
    return (bytes += entry.checkpoint.bytes) > kMostBytes && &entry != &entries->front();
  });
}

void Checkpoints::drop_if(const std::function<bool(std::int64_t campaign_id)>& is_gone) {
  entries_.lock()->remove_if([&](const Entry& entry) { return is_gone(entry.key.campaign_id); });
}

}  // namespace crowdcal
