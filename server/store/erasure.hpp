#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/store/store.hpp"

namespace crowdcal {

struct Erasure {
  std::optional<std::string> sensor;  // Or else every one.
  TimeSpan span;
  bool refuses_resends = true;  // If not, it also lifts what earlier erasures of that sensor refused within the span.
};

// Removes readings or arrivals, and all that tells of them, in one transaction, and returns how many there were. The
// files hold their bytes until Store::purge() has succeeded.
std::int64_t erase(Store& store, Campaign& campaign, const Erasure& erasure);

}  // namespace crowdcal
