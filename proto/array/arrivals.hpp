#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/acoustic/array.hpp"
#include "proto/readings/decode.hpp"

namespace crowdcal {

// Every row sent is either among the arrivals or rejected.
struct DecodedArrivals {
  std::vector<Arrival> arrivals;
  std::size_t rejected = 0;
  std::vector<RowError> errors;                  // Of the first rejected rows.
  std::map<std::string, Rejections> rejections;  // By microphone, for the rejected rows that had one.
};

// JSON or CSV, as for readings, with `event`, `microphone` and either `time` or `time_ns`. Of the options it takes
// the token's own sensor and the limits on rows and errors.
Result<DecodedArrivals, DecodeFailure> decode_arrivals(std::string_view body, const DecodeOptions& options);

inline constexpr std::string_view kArrivalsHeader = "event,microphone,time\n";
void append_arrival(std::string& csv, const Arrival& arrival);

}  // namespace crowdcal
