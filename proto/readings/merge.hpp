#pragma once

#include <cstddef>

#include "proto/readings/decode.hpp"

namespace crowdcal {

// Adds the rows of `more` after those of `decoded`, and `row_shift` to the numbers in its errors.
void append_decoded(Decoded& decoded, Decoded more, std::size_t row_shift, const DecodeLimits& limits);

}  // namespace crowdcal
