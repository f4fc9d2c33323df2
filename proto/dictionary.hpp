#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/data/settings.hpp"
#include "proto/decode_failure.hpp"

namespace crowdcal {

inline constexpr std::size_t kMaxAtoms = 1000;
inline constexpr std::size_t kMaxDictionaryValues = 4'000'000;

// CSV with `lat`, `lon` and one column for each atom. Any row with a fault refuses the whole, by line and column.
Result<Dictionary, DecodeFailure> decode_dictionary(std::string_view text);
// It decodes to the same dictionary.
std::string encode_dictionary(const Dictionary& dictionary);

}  // namespace crowdcal
