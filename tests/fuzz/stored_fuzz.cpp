#include <zstd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "proto/json.hpp"
#include "proto/records.hpp"
#include "proto/stored.hpp"
#include "server/store/block_codec.hpp"
#include "server/store/bytes.hpp"
#include "server/store/upload_codec.hpp"
#include "tests/fuzz/readings.hpp"

namespace crowdcal::fuzz {
namespace {

// With the right checksum, or else no input would get further.
std::string sealed(std::string bytes) {
  seal(bytes);
  return bytes;
}

template <class Decode>
auto unless_damaged(Decode decode, std::string_view bytes) -> std::optional<decltype(decode(bytes))> try {
  return decode(bytes);
} catch (const DamagedData&) {
  return std::nullopt;
}

void check_shape(const Series& series) {
  REQUIRE(series.lat.size() == series.size() && series.lon.size() == series.size());
  for (const Column& column : series.columns) REQUIRE(column.values.size() == series.size());
}

void check_series(Series series) {
  check_shape(series);
  // As a merge does.
  Series merged = series;
  merged.append(series);
  check_shape(merged);
  settle(merged);

  const std::string block = encode_block(series);
  std::erase_if(series.columns, [](const Column& column) {
    return std::ranges::all_of(column.values, [](double value) { return std::isnan(value); });
  });
  REQUIRE(same_series(decode_block(block), series));
}

// The body is a block up to its checksum.
void check_block(const Input& input) {
  // A long block may well compress to this little, and would only slow the search.
  const std::string_view frame = input.body.substr(input.body.empty() ? 0 : 1);
  const std::uint64_t claimed = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (claimed > 1 << 14 && claimed <= frame.size() << 15) return;
  const std::string block = sealed(std::string(input.body));
  if (std::optional<Series> series = unless_damaged(decode_block, block)) check_series(*std::move(series));
}

// The body is what a block holds once it is decompressed.
void check_block_content(const Input& input) {
  static ZSTD_CCtx* const context = ZSTD_createCCtx();
  std::string frame(ZSTD_compressBound(input.body.size()), '\0');
  frame.resize(ZSTD_compressCCtx(context, frame.data(), frame.size(), input.body.data(), input.body.size(), 1));
  check_block({.body = '\1' + frame});
}

void check_upload(const Input& input) {
  const std::optional<Batch> batch = unless_damaged(decode_upload, sealed(std::string(input.body)));
  if (!batch) return;
  check_shape(batch->rows);
  std::string stored = encode_upload(*batch);
  REQUIRE(same_batch(decode_upload(stored), *batch));
  for (Series& series : split_by_sensor(*batch)) check_series(std::move(series));
  stored[input.options.size() % stored.size()] ^= 1;
  REQUIRE(!unless_damaged(decode_upload, stored));
}

void check_calibration(const Input& input) {
  const Result<Calibration> calibration = unpack_calibration(input.body);
  if (!is_taken(calibration)) return;
  const std::string packed = pack_calibration(*calibration);
  const Result<Calibration> again = unpack_calibration(packed);
  REQUIRE(again && pack_calibration(*again) == packed);

  const QuantitySettings quantity{.name = "pm25"};
  REQUIRE(Json::accept(encode_record(*calibration, quantity, {.for_admin = true})));
  const Series rows{.time_ms = {946'684'800'000, 1'772'438'400'000}, .columns = {{"pm25", {5, 50}}, {"rh", {20, 90}}}};
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const double value = Corrector(rows, quantity)(*calibration, row);
    REQUIRE(std::isnan(value) || calibration->status_at(rows.time_ms[row]) != Status::kFaulty);
  }
}

// CBOR counts its elements in advance, so few changes to its bytes leave it whole. Its text form takes them better.
void check_calibration_as_text(const Input& input) {
  const Json json = Json::parse(input.body, nullptr, false);
  if (json.is_discarded()) return;
  std::string bytes;
  Json::to_cbor(json, bytes);
  check_calibration({.body = bytes});
}

constexpr auto kParsers = std::to_array<Parser>({{"block", check_block},
                                                 {"content", check_block_content},
                                                 {"upload", check_upload},
                                                 {"calibration", check_calibration, true},
                                                 {"text", check_calibration_as_text}});

}  // namespace

std::span<const Parser> parsers() { return kParsers; }

}  // namespace crowdcal::fuzz
