#include "proto/stored.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>

#include "proto/json.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr int kVersion = 1;
constexpr int kMaxStoredDepth = 16;

// Each type is stored as the array of its members. The bindings stop compiling when a type gains one, which is the
// time to raise kVersion and to keep reading the old form.
template <class T>
auto members(T& value) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Calibration>) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l] = value;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l);
  } else if constexpr (std::is_same_v<Plain, CovariateEffect>) {
    auto& [a, b, c, d, e, f, g] = value;
    return std::tie(a, b, c, d, e, f, g);
  } else if constexpr (std::is_same_v<Plain, Period>) {
    auto& [a, b, c, d, e] = value;
    return std::tie(a, b, c, d, e);
  } else if constexpr (std::is_same_v<Plain, StuckCovariate>) {
    auto& [a, b, c] = value;
    return std::tie(a, b, c);
  } else {
    auto& [a, b] = value;
    return std::tie(a, b);
  }
}

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::string>;
template <class T>
concept Optional = requires(T value) { value.has_value(); };

template <class T>
Json pack(const T& value) {
  if constexpr (Scalar<T>) {
    return value;
  } else if constexpr (Optional<T>) {
    return value ? pack(*value) : Json();
  } else {
    Json array = Json::array();
    if constexpr (std::ranges::range<T>) {
      for (const auto& element : value) array.push_back(pack(element));
    } else {
      std::apply([&](const auto&... member) { (array.push_back(pack(member)), ...); }, members(value));
    }
    return array;
  }
}

// The library would cast any number to any type, whether it fits or not.
template <class T>
T whole_number(const Json& json) {
  if (json.is_number_unsigned() ? std::in_range<T>(json.get<std::uint64_t>())
                                : json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>())) {
    return json.get<T>();
  }
  throw std::range_error("a whole number is wrong");
}

template <class T>
void unpack(const Json& json, T& value) {
  if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(whole_number<std::underlying_type_t<T>>(json));
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    value = whole_number<T>(json);
  } else if constexpr (Scalar<T>) {
    json.get_to(value);
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) unpack(json, value.emplace());
  } else if constexpr (std::ranges::range<T>) {
    value.clear();
    for (const Json& element : json) unpack(element, value.emplace_back());
  } else {
    std::size_t index = 0;
    std::apply([&](auto&... member) { (unpack(json.at(index++), member), ...); }, members(value));
  }
}

// The library's reader recurses without limit, so bytes must first be seen to hold only what pack() makes: scalars, and
// counted arrays of little depth. This takes one such item off their front (RFC 8949, section 3).
bool skip_item(std::string_view& bytes, int depth_left) {
  enum Kind { kBytes = 2, kText, kArray, kMap, kTag };
  if (bytes.empty() || depth_left == 0) return false;
  const int kind = static_cast<std::uint8_t>(bytes[0]) >> 5;
  const unsigned form = bytes[0] & 31;
  if (kind == kBytes || kind == kMap || kind == kTag || form > 27) return false;
  const std::size_t width = form < 24 ? 0 : 1U << (form - 24);
  if (width >= bytes.size()) return false;
  std::uint64_t count = width == 0 ? form : 0;
  for (const char byte : bytes.substr(1, width)) count = count << 8 | static_cast<std::uint8_t>(byte);
  bytes.remove_prefix(1 + width);
  if (kind == kText) bytes.remove_prefix(std::min<std::uint64_t>(count, bytes.size()));
  for (; kind == kArray && count > 0; --count) {
    if (!skip_item(bytes, depth_left - 1)) return false;
  }
  return true;
}

// What the code that applies a calibration takes for granted.
bool is_usable(const Calibration& calibration) {
  const auto is_status = [](Status status) { return static_cast<std::size_t>(status) < kNames<Status>.size(); };
  const auto is_table = [](const CovariateEffect& effect) {
    const std::size_t knots = effect.knots.size();
    return knots > 0 && effect.offset.size() == knots && effect.log_gain.size() == knots;
  };
  const auto is_period = [&](const Period& period) {
    return is_status(period.status) && !period.knots.empty() && std::ranges::all_of(period.covariates, is_table);
  };
  return is_status(calibration.status) && !calibration.periods.empty() &&
         calibration.periods[0].from_ms == kBeforeAll && std::ranges::all_of(calibration.periods, is_period);
}

}  // namespace

std::string pack_calibration(const Calibration& calibration) {
  std::string bytes;
  Json::to_cbor(Json::array({kVersion, pack(calibration)}), bytes);
  return bytes;
}

Result<Calibration> unpack_calibration(std::string_view bytes) {
  if (std::string_view rest = bytes; !skip_item(rest, kMaxStoredDepth))
    return std::unexpected(Failure{"a stored calibration is damaged"});
  try {
    const Json json = Json::from_cbor(bytes);
    if (json.at(0) != kVersion)
      return std::unexpected(Failure{"a stored calibration is from a newer version of crowdcal"});
    Calibration calibration;
    unpack(json.at(1), calibration);
    if (is_usable(calibration)) return calibration;
    return std::unexpected(Failure{"a stored calibration is incomplete"});
  } catch (const std::exception& error) {
    return std::unexpected(Failure{"a stored calibration is damaged: " + printable(error.what())});
  }
}

}  // namespace crowdcal
