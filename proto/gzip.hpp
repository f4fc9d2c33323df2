#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "proto/decode_failure.hpp"

namespace crowdcal {

bool is_gzip(std::string_view bytes);

// Inflates every member. It stops, with `too_large`, as soon as the result passes `max_bytes`.
Result<std::string, DecodeFailure> gunzip(std::string_view bytes, std::size_t max_bytes);

}  // namespace crowdcal
