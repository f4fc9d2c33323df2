#include "server/store/bytes.hpp"

#include <zlib.h>

#include <array>

namespace crowdcal {
namespace {

using Checksum = std::array<char, 4>;

Checksum checksum(std::string_view bytes) {
  const auto crc = static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  return std::bit_cast<Checksum>(crc);
}

}  // namespace

void seal(std::string& bytes) {
  const Checksum sum = checksum(bytes);
  bytes.append(sum.data(), sum.size());
}

std::string_view unseal(std::string_view sealed) {
  if (sealed.size() < sizeof(Checksum)) throw DamagedData();
  const std::string_view bytes = sealed.substr(0, sealed.size() - sizeof(Checksum));
  const Checksum sum = checksum(bytes);
  if (!sealed.ends_with(std::string_view(sum.data(), sum.size()))) throw DamagedData();
  return bytes;
}

}  // namespace crowdcal
