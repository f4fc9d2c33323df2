#pragma once

#include <string>
#include <string_view>

#include "core/data/readings.hpp"

namespace crowdcal {

// A batch as it waits to be merged: its columns as they are in memory, since it is written once and soon deleted.
std::string encode_upload(const Batch& batch);
// Throws DamagedData.
Batch decode_upload(std::string_view bytes);

}  // namespace crowdcal
