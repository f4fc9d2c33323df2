#include "server/store/secrets.hpp"

#include <sodium.h>

#include <stdexcept>

namespace crowdcal {
namespace {

void start_sodium() {
  static const bool started = sodium_init() >= 0;
  if (!started) throw std::runtime_error("libsodium could not start");
}

const unsigned char* as_bytes(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* as_bytes(char* text) { return reinterpret_cast<unsigned char*>(text); }

}  // namespace

Digest digest_of(std::string_view text) {
  start_sodium();
  Digest digest;
  crypto_generichash(as_bytes(digest.data()), digest.size(), as_bytes(text), text.size(), nullptr, 0);
  return digest;
}

std::string new_secret() { return "cc_" + random_hex(24); }

std::string random_hex(std::size_t bytes) {
  start_sodium();
  std::string random(bytes, '\0');
  randombytes_buf(random.data(), random.size());
  return to_hex(random);
}

std::string to_hex(std::string_view bytes) {
  std::string hex(2 * bytes.size(), '\0');
  sodium_bin2hex(hex.data(), hex.size() + 1, as_bytes(bytes), bytes.size());
  return hex;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(as_bytes(bytes.data()), bytes.size(), text.data(), text.size(), nullptr, &size, nullptr,
                        sodium_base64_VARIANT_ORIGINAL) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace crowdcal
