#pragma once

#include <string>
#include <string_view>

#include "core/data/readings.hpp"

namespace crowdcal {

// One sensor's rows of one day, compressed without loss. docs/storage.md describes the format.
std::string encode_block(const Series& series);
// Throws DamagedData.
Series decode_block(std::string_view bytes);

}  // namespace crowdcal
