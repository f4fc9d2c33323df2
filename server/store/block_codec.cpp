#include "server/store/block_codec.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <optional>

#include "server/store/bytes.hpp"

namespace crowdcal {
namespace {

constexpr char kBlockVersion = 1;
constexpr int kZstdLevel = 1;
constexpr std::size_t kMostPackedBytes = std::size_t{1} << 32;
constexpr std::size_t kBestZstdRatio = ZSTD_BLOCKSIZE_MAX / 4;  // A run of one byte, after a header of three.
constexpr std::size_t kSampledValues = 32;
// Each is exact in a double, so dividing an exact integer by one rounds just as reading the decimal text does.
constexpr std::array<double, 15> kPowersOfTen = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};

// Integers are unsigned here so that differences may wrap.
using Integers = std::vector<std::uint64_t>;

enum Form : char { kAbsent, kDecimal, kBits };

constexpr std::uint64_t zigzag(std::uint64_t value) { return (value << 1) ^ (0 - (value >> 63)); }
constexpr std::uint64_t unzigzag(std::uint64_t value) { return (value >> 1) ^ (0 - (value & 1)); }

// The first value, then the steps between values in their common unit, with all lowest bytes first, then all second
// bytes, and so on: alike bytes lie together, and bytes that are zero throughout are left out.
void put_integers(ByteWriter& out, Integers values) {
  if (values.empty()) return;
  out.number(zigzag(values.front()));
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  values.erase(values.begin());
  std::uint64_t unit = 0;
  for (std::size_t index = 0; index < values.size() && unit != 1; ++index) {
    unit = std::gcd(unit, std::min(values[index], 0 - values[index]));
  }
  if (unit == 0 || unit >> 63 != 0) unit = 1;
  std::uint64_t used_bits = 0;
  for (std::uint64_t& step : values) {
    step = zigzag(unit == 1 ? step : static_cast<std::int64_t>(step) / static_cast<std::int64_t>(unit));
    used_bits |= step;
  }
  const std::size_t planes = (std::bit_width(used_bits) + 7) / 8;
  out.number(unit);
  out.number(planes);
  out.bytes.resize(out.bytes.size() + planes * values.size());
  char* next = out.bytes.data() + out.bytes.size() - planes * values.size();
  for (std::size_t plane = 0; plane < planes; ++plane) {
    for (const std::uint64_t step : values) *next++ = static_cast<char>(step >> (8 * plane));
  }
}

Integers take_integers(ByteReader& in, std::size_t count) {
  Integers values(count);
  if (count == 0) return values;
  values[0] = unzigzag(in.number());
  const std::uint64_t unit = in.number();
  const std::size_t planes = in.number_up_to(8);
  for (std::size_t plane = 0; plane < planes; ++plane) {
    std::uint64_t* next = values.data() + 1;
    for (const char byte : in.take(count - 1)) *next++ |= std::uint64_t{static_cast<std::uint8_t>(byte)} << (8 * plane);
  }
  for (std::size_t index = 1; index < count; ++index)
    values[index] = values[index - 1] + unzigzag(values[index]) * unit;
  return values;
}

double from_decimal(std::uint64_t digits, std::size_t places) {
  return static_cast<double>(static_cast<std::int64_t>(digits)) / kPowersOfTen[places];
}

// The integer that gives back exactly this value, sign of zero included, if there is one.
std::optional<std::uint64_t> as_decimal(double value, std::size_t places) {
  const double scaled = value * kPowersOfTen[places];
  if (!(std::abs(scaled) < 1e14)) return std::nullopt;
  const auto digits = static_cast<std::uint64_t>(static_cast<std::int64_t>(scaled + std::copysign(0.5, scaled)));
  const bool exact = std::bit_cast<std::uint64_t>(from_decimal(digits, places)) == std::bit_cast<std::uint64_t>(value);
  return exact ? std::optional(digits) : std::nullopt;
}

// Weighs, in bits, what each further place costs every value against what it saves those that it makes exact.
std::size_t best_places(const std::vector<double>& values) {
  std::vector<double> sample;
  const std::size_t stride = values.size() / kSampledValues + 1;
  for (std::size_t row = 0; row < values.size(); row += std::isnan(values[row]) ? 1 : stride) {
    if (!std::isnan(values[row])) sample.push_back(values[row]);
  }
  std::size_t best = 0;
  std::size_t least_cost = SIZE_MAX;
  for (std::size_t places = 0; places < kPowersOfTen.size(); ++places) {
    const std::size_t exact = std::ranges::count_if(sample, [&](double value) { return !!as_decimal(value, places); });
    const std::size_t cost = exact * places * 3 + (sample.size() - exact) * 64;
    if (cost < least_cost) std::tie(best, least_cost) = std::pair(places, cost);
    if (exact == sample.size()) break;
  }
  return best;
}

void put_values(ByteWriter& out, const std::vector<double>& values) {
  const std::size_t places = best_places(values);
  std::string forms(values.size(), kAbsent);
  Integers decimals;
  Integers bits;
  decimals.reserve(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (const std::optional<std::uint64_t> digits = as_decimal(values[row], places)) {
      forms[row] = kDecimal;
      decimals.push_back(*digits);
    } else if (!std::isnan(values[row])) {
      forms[row] = kBits;
      bits.push_back(std::bit_cast<std::uint64_t>(values[row]));
    }
  }
  out.number(places);
  out.bytes += forms;
  put_integers(out, std::move(decimals));
  put_integers(out, std::move(bits));
}

std::vector<double> take_values(ByteReader& in, std::size_t rows) {
  const std::size_t places = in.number_up_to(kPowersOfTen.size() - 1);
  const std::string_view forms = in.take(rows);
  const Integers decimals = take_integers(in, std::ranges::count(forms, kDecimal));
  const Integers bits = take_integers(in, std::ranges::count(forms, kBits));
  std::vector<double> values(rows, kMissing);
  for (std::size_t row = 0, next_decimal = 0, next_bits = 0; row < rows; ++row) {
    if (forms[row] == kDecimal) values[row] = from_decimal(decimals[next_decimal++], places);
    if (forms[row] == kBits) values[row] = std::bit_cast<double>(bits[next_bits++]);
  }
  return values;
}

std::string compress(std::string_view packed) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  std::string frame(ZSTD_compressBound(packed.size()), '\0');
  const std::size_t size =
      ZSTD_compressCCtx(context.get(), frame.data(), frame.size(), packed.data(), packed.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string decompress(std::string_view frame) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > std::min(kMostPackedBytes, kBestZstdRatio * frame.size())) throw DamagedData();
  std::string packed(size, '\0');
  if (ZSTD_decompressDCtx(context.get(), packed.data(), size, frame.data(), frame.size()) != size) throw DamagedData();
  return packed;
}

}  // namespace

std::string encode_block(const Series& series) {
  ByteWriter out;
  out.number(series.size());
  put_integers(out, Integers(series.time_ms.begin(), series.time_ms.end()));
  put_values(out, series.lat);
  put_values(out, series.lon);
  for (const Column& column : series.columns) {
    if (std::ranges::all_of(column.values, [](double value) { return std::isnan(value); })) continue;
    out.text(column.name);
    put_values(out, column.values);
  }
  std::string block = kBlockVersion + compress(out.bytes);
  seal(block);
  return block;
}

Series decode_block(std::string_view bytes) {
  const std::string_view block = unseal(bytes);
  if (!block.starts_with(kBlockVersion)) throw DamagedData();
  const std::string packed = decompress(block.substr(1));
  ByteReader in(packed);
  const std::size_t rows = in.number_up_to(packed.size());
  const Integers times = take_integers(in, rows);
  Series series{.time_ms = {times.begin(), times.end()}, .lat = take_values(in, rows), .lon = take_values(in, rows)};
  while (!in.rest().empty()) series.columns.push_back({std::string(in.text()), take_values(in, rows)});
  return series;
}

}  // namespace crowdcal
