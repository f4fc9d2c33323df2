#pragma once

// For the codecs' source files. Headers include json_fwd.hpp.

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/result.hpp"
#include "proto/json_fwd.hpp"
#include "proto/names.hpp"

namespace crowdcal {

// Refuses repeated keys, deep nesting and very wide objects, and names the place of a fault.
Result<Json> parse_json(std::string_view text);
// Bytes that are not UTF-8 are replaced. An `indent` of -1 gives one line.
std::string dump(const Json& json, int indent = -1);

// RFC 3339, or null for kBeforeAll and kAfterAll.
Json time_json(std::int64_t time_ms);

// [low, high], with null for an open end.
Json range_json(const Range& range);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// Takes an object's members by name and type. An absent or null member gives nothing, and so does a wrong one, which
// finish() then reports.
class ObjectReader {
 public:
  // `path` is the object's place for messages, such as "quantities.pm25", or empty at the top.
  ObjectReader(const Json& object, std::string path);

  const Json* member(std::string_view key);
  std::optional<std::string> text(std::string_view key);
  std::optional<std::vector<std::string>> texts(std::string_view key);
  std::optional<bool> boolean(std::string_view key);
  std::optional<double> number(std::string_view key, double low, double high);
  std::optional<std::int64_t> integer(std::string_view key, std::int64_t low, std::int64_t high);
  std::optional<std::int64_t> time(std::string_view key);

  template <class Enum>
  std::optional<Enum> choice(std::string_view key) {
    const std::optional<std::string> name = text(key);
    const std::optional<Enum> value = name ? named<Enum>(*name) : std::nullopt;
    if (name && !value) refuse(key, fmt::format("one of {}", fmt::join(kNames<Enum>, ", ")));
    return value;
  }

  // Records that the member "must be `expected`".
  void refuse(std::string_view key, std::string_view expected);
  // Takes on the fault of an object inside this one.
  void adopt(const std::optional<Failure>& fault);
  std::string path_to(std::string_view key) const;

  // The first fault, counting any key that nobody asked for.
  [[nodiscard]] std::optional<Failure> finish() const;

 private:
  const Json& object_;
  std::string path_;
  std::vector<std::string> asked_;
  std::optional<Failure> fault_;
};

}  // namespace crowdcal
