#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/support/result.hpp"

namespace crowdcal::fuzz {

// An input's first line is a parser's name and, after a space, its options. The rest is the body.
struct Input {
  std::string_view options;
  std::string_view body;

  bool has(std::string_view option) const { return options.contains(option); }
};

struct Parser {
  std::string_view name;
  void (*check)(const Input&) = nullptr;
  // Now and then its body is made long, so that a cost that is not linear passes libFuzzer's timeout.
  bool takes_long_bodies = false;
};

// Each target defines its own.
std::span<const Parser> parsers();

// Aborts, so that libFuzzer keeps the input.
[[noreturn]] void fail(std::string_view property, const char* file, int line);

#define REQUIRE(property) ((property) ? void() : ::crowdcal::fuzz::fail(#property, __FILE__, __LINE__))

// Whatever the input held, a message is short, valid UTF-8, and safe on a terminal.
void check_message(std::string_view message);

// Whether there is a value. If not, it checks the failure's message.
template <class T, class Error>
bool is_taken(const Result<T, Error>& result) {
  if (!result) check_message(result.error().message);
  return static_cast<bool>(result);
}

// Equal to the bit, or both missing.
bool same_number(double one, double other);

}  // namespace crowdcal::fuzz
