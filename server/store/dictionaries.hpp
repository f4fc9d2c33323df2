#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/store/store.hpp"

namespace crowdcal {

// A dictionary can be large and is seldom needed, so it has no mirror in memory. It outlasts changes of the settings.

// Returns whether the quantity had none.
bool put_dictionary(Store& store, Campaign& campaign, const std::string& quantity, const Dictionary& dictionary);
// Returns whether there was one.
bool delete_dictionary(Store& store, Campaign& campaign, const std::string& quantity);

std::optional<std::string> load_dictionary_csv(Store& store, std::int64_t campaign_id, const std::string& quantity);
// Null if there is none.
std::shared_ptr<const Dictionary> load_dictionary(Store& store, std::int64_t campaign_id, const std::string& quantity);

}  // namespace crowdcal
