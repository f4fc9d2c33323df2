#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/acoustic/array.hpp"
#include "server/store/store.hpp"

namespace crowdcal {

enum class ArrivalsRefusal { kBusy, kTooManyMicrophones };

// Queues arrivals, making the sensors that they name if need be. Unless they are refused, `done` is called on the
// writer's thread, with no error once they are on disk.
[[nodiscard]] std::optional<ArrivalsRefusal> append_arrivals(Store& store, std::shared_ptr<Campaign> campaign,
                                                             std::vector<Arrival> arrivals,
                                                             std::function<void(const std::exception_ptr&)> done);

bool is_arrival_erased(Store& store, const Campaign& campaign, std::string_view microphone, std::string_view event);

// Up to `most` of a microphone's arrivals: the latest by its own clock, or the next by event name.
std::vector<Arrival> latest_arrivals(Store& store, const CampaignSnapshot::Entry& microphone, std::size_t most);
std::vector<Arrival> arrivals_after(Store& store, const CampaignSnapshot::Entry& microphone, const std::string& event,
                                    std::size_t most);

}  // namespace crowdcal
