#include "tests/fuzz/harness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "proto/text/text.hpp"

namespace crowdcal::fuzz {
namespace {

constexpr std::size_t kLongBodyBytes = 256 << 10;
constexpr std::size_t kLongBodyOdds = 4096;

// With one line, or one stretch of a line, many times over.
std::string lengthened(std::string_view body, std::size_t seed) {
  std::size_t first = seed / 2 % body.size();
  std::size_t size = 1 + seed / 65'536 % 24;
  if (seed % 2 == 0) {
    first = body.substr(0, first).rfind('\n') + 1;
    size = std::min(body.find('\n', first), body.size()) + 1 - first;
  }
  std::string text(body.substr(0, first));
  while (text.size() < kLongBodyBytes) text += body.substr(first, size);
  return text.append(body.substr(first));
}

// The body fills an allocation, so that reading one byte beyond either end is caught.
void check_alone(const Parser& parser, std::string_view options, std::string_view body) {
  const std::vector<char> copy(body.begin(), body.end());
  parser.check({options, body.empty() ? "" : std::string_view(copy.data(), copy.size())});
}

bool check(std::string_view input) {
  const std::string_view head = input.substr(0, input.find('\n'));
  const std::string_view name = head.substr(0, head.find(' '));
  const auto parser = std::ranges::find(parsers(), name, &Parser::name);
  if (parser == parsers().end()) return false;
  const std::string_view options = head.substr(std::min(name.size() + 1, head.size()));
  const std::string_view body = input.substr(std::min(head.size() + 1, input.size()));
  check_alone(*parser, options, body);
  const std::size_t hash = std::hash<std::string_view>{}(input);
  if (!parser->takes_long_bodies || body.empty() || hash % kLongBodyOdds != 0) return true;
  check_alone(*parser, options, lengthened(body, hash / kLongBodyOdds));
  return false;  // It is too slow to keep.
}

}  // namespace

void fail(std::string_view property, const char* file, int line) {
  fmt::print(stderr, "{}:{}: this does not hold: {}\n", file, line, property);
  std::abort();
}

void check_message(std::string_view message) {
  REQUIRE(!message.empty() && message.size() < 4000);
  REQUIRE(printable(message) == message && is_utf8(message));
}

bool same_number(double one, double other) {
  return std::isnan(one) ? std::isnan(other) : std::bit_cast<std::uint64_t>(one) == std::bit_cast<std::uint64_t>(other);
}

}  // namespace crowdcal::fuzz

// -1 keeps an input out of the corpus.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return crowdcal::fuzz::check({reinterpret_cast<const char*>(data), size}) ? 0 : -1;
}
