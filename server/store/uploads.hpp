#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/data/readings.hpp"
#include "server/store/store.hpp"

namespace crowdcal {

enum class UploadRefusal { kBusy, kTooManySensors, kTooManyValueNames, kTooManyOwnValueNames, kEnoughForToday };

enum class Sender { kOperator, kSensorItself };

// Queues a batch that has rows, making the sensors that it names if need be. Unless it is refused, `done` is called on
// the writer's thread, with no error once the batch is on disk. `erasures` is the count of the ErasedSpans that it
// was checked against.
[[nodiscard]] std::optional<UploadRefusal> append_upload(Store& store, std::shared_ptr<Campaign> campaign,
                                                         const Batch& batch,
                                                         std::function<void(const std::exception_ptr&)> done,
                                                         std::int64_t erasures = 0, Sender sender = Sender::kOperator);

// Counts rows against what a sensor's own token may send today. False if nothing was left.
[[nodiscard]] bool spend_allowance(Member& member, std::size_t rows, const StoreLimits& limits);

// Uploads that no merge has dealt with yet, as one series for each sensor.
struct Backlog {
  std::unordered_map<std::string, Series> by_sensor;  // In the order sent: settle them before use.
  std::vector<std::int64_t> damaged;                  // The ids of uploads that could not be read.
  std::int64_t last_upload = 0;
  std::size_t bytes = 0;
};

struct BacklogChoice {
  std::int64_t after_upload = 0;
  std::size_t enough_bytes = SIZE_MAX;
  std::function<bool(const std::string& sensor)> wants;  // Empty for every sensor.
};

Backlog read_backlog(Database& db, std::int64_t campaign_id, const BacklogChoice& choice);
void load_upload_state(Database& db, std::int64_t campaign_id, const StoreLimits& limits, CampaignState& state);
// After the members.
void load_value_names(Database& db, std::int64_t campaign_id, CampaignState& state);

}  // namespace crowdcal
