#pragma once

#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace crowdcal {

static_assert(std::endian::native == std::endian::little, "Stored arrays are little-endian.");

class DamagedData : public std::runtime_error {
 public:
  DamagedData() : std::runtime_error("stored data is damaged") {}
};

struct ByteWriter {
  std::string bytes;

  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<char>(value | 0x80));
    bytes.push_back(static_cast<char>(value));
  }
  void text(std::string_view text) {
    number(text.size());
    bytes.append(text);
  }
  template <class T>
  void array(const std::vector<T>& values) {
    if (!values.empty()) bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  }
};

// Reads what a ByteWriter wrote, and throws DamagedData rather than read past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw DamagedData();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw DamagedData();
  }
  std::uint64_t number_up_to(std::uint64_t most) {
    const std::uint64_t value = number();
    if (value > most) throw DamagedData();
    return value;
  }
  std::string_view text() { return take(number()); }
  template <class T>
  std::vector<T> array(std::size_t count) {
    if (count > rest_.size() / sizeof(T)) throw DamagedData();
    std::vector<T> values(count);
    take(count * sizeof(T)).copy(reinterpret_cast<char*>(values.data()), count * sizeof(T));
    return values;
  }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

// Appends the CRC-32 of all that is there.
void seal(std::string& bytes);
// What was sealed. Throws DamagedData if the checksum does not match.
std::string_view unseal(std::string_view sealed);

}  // namespace crowdcal
