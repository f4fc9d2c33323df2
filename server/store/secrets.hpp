#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace crowdcal {

// BLAKE2b. Secrets are looked up by their digests, so the time that a comparison takes tells nothing of them.
using Digest = std::array<char, 32>;
Digest digest_of(std::string_view text);

// 192 random bits, short enough for a device's password field and safe in a URL.
std::string new_secret();
std::string random_hex(std::size_t bytes);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

}  // namespace crowdcal
