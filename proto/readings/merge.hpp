#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>

#include "proto/readings/decode.hpp"

namespace crowdcal {

void reserve_rows(Batch& batch, std::size_t rows);

// Joins what was decoded in parts, in the order in which they are added.
class DecodedParts {
 public:
  explicit DecodedParts(const DecodeLimits& limits = {}, std::size_t expected_rows = 0)
      : listed_errors_(limits.listed_errors), expected_rows_(expected_rows) {}

  // `row_shift` is added to the numbers in its errors.
  void add(Decoded part, std::size_t row_shift = 0);
  const Decoded& so_far() const { return whole_; }
  Decoded finish() && { return std::move(whole_); }

 private:
  void add_batch(Batch part);

  std::size_t listed_errors_;
  std::size_t expected_rows_;
  Decoded whole_;
  std::unordered_map<std::string, std::uint32_t> sensor_indices_;
};

}  // namespace crowdcal
