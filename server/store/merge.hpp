#pragma once

#include <cstddef>

#include "server/store/store.hpp"

namespace crowdcal {

// Turns the campaign's oldest uploads, about `enough_bytes` of them, into blocks, in the transaction that deletes
// them.
void merge_uploads(Store& store, Campaign& campaign, std::size_t enough_bytes = SIZE_MAX);

}  // namespace crowdcal
