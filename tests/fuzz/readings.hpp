#pragma once

#include "proto/readings/decode.hpp"
#include "tests/fuzz/harness.hpp"

namespace crowdcal::fuzz {

// The option "own" gives the token a sensor, "bare" leaves the campaign without settings, and "tight" sets limits
// that a short input can pass.
DecodeOptions decode_options(const Input& input);

// What holds of the result of every decoder of readings.
void check_decoded(const DecodeResult& result, const DecodeOptions& options);

void check_errors(std::span<const RowError> errors, std::size_t rejected, const DecodeLimits& limits);

bool same_series(const Series& one, const Series& other);
bool same_batch(const Batch& one, const Batch& other);

// Both fail, or both accept the same rows and reject the others.
bool same_rows(const DecodeResult& one, const DecodeResult& other);

}  // namespace crowdcal::fuzz
