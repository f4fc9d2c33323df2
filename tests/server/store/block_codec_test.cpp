#include "server/store/block_codec.hpp"

#include <gtest/gtest.h>

#include <array>

#include "core/support/random.hpp"
#include "server/store/bytes.hpp"
#include "server/store/upload_codec.hpp"
#include "tests/server/support/series.hpp"

namespace crowdcal {
namespace {

double rounded(double value, int places) { return std::round(value * std::pow(10, places)) / std::pow(10, places); }

double value_of_kind(Random& random, std::size_t kind) {
  using Limits = std::numeric_limits<double>;
  constexpr std::array kAwkward = {
      0.0, -0.0, Limits::max(), Limits::lowest(), Limits::denorm_min(), 0.1 + 0.2, 1e14, -1e15, 0x1p53, 1e-14, 999.9};
  switch (kind) {
    case 0:
      return rounded(random.normal(0, 100), 1);
    case 1:
      return rounded(random.normal(0, 100), static_cast<int>(random.below(16)));
    case 2:
      return static_cast<float>(random.normal(20, 5));
    case 3:
      return std::bit_cast<double>(random.bits());
    case 4:
      return kAwkward[random.below(kAwkward.size())];
    case 5:
      return 42;
    default:
      return kMissing;
  }
}

// Mostly of one kind, with strays of the others.
std::vector<double> random_values(Random& random, std::size_t rows) {
  const std::size_t usual = random.below(7);
  const double strays = random.chance(0.5) ? 0 : random.uniform();
  std::vector<double> values(rows);
  for (double& value : values) value = value_of_kind(random, random.chance(strays) ? random.below(7) : usual);
  return values;
}

Series random_series(Random& random) {
  const std::size_t rows = random.below(random.chance(0.5) ? 4 : 150);
  Series series{.lat = random_values(random, rows), .lon = random_values(random, rows)};
  const bool is_wild = random.chance(0.2);
  for (std::int64_t time_ms = 1'772'000'000'000; series.size() < rows; time_ms += 1000 * random.below(20)) {
    series.time_ms.push_back(is_wild ? static_cast<std::int64_t>(random.bits()) : time_ms);
  }
  for (std::size_t column = random.below(4); column > 0; --column) {
    series.columns.push_back({"value " + std::to_string(column), random_values(random, rows)});
  }
  return series;
}

// A reading every ten seconds or so, as a phone reports it.
Series ride(Random& random, std::size_t rows, int position_places) {
  Series series{.columns = {{"pm25", {}}}};
  Position position{50.95, 1.86};
  for (std::int64_t time_ms = 1'772'000'000'000; series.size() < rows; time_ms += 9950 + random.below(100)) {
    position = {position.lat + random.normal(0, 2e-4), position.lon + random.normal(0, 3e-4)};
    series.time_ms.push_back(time_ms);
    series.lat.push_back(rounded(position.lat, position_places));
    series.lon.push_back(rounded(position.lon, position_places));
    series.columns[0].values.push_back(rounded(std::exp(random.normal(3, 0.5)), 1));
  }
  return series;
}

TEST(BlockCodec, GivesBackEveryBit) {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    Random random(seed);
    const Series series = random_series(random);
    ASSERT_EQ(exact_content(decode_block(encode_block(series))), exact_content(series)) << "seed " << seed;
  }
}

TEST(BlockCodec, KeepsARideInUnderTwelveBytesAReading) {
  Random random(1);
  EXPECT_LT(encode_block(ride(random, 600, 6)).size(), 600 * 8);
  EXPECT_LT(encode_block(ride(random, 600, 8)).size(), 600 * 12);
  EXPECT_LT(encode_block(ride(random, 30, 6)).size(), 30 * 12);
}

TEST(BlockCodec, OneOddValueDoesNotSpoilItsColumn) {
  Random random(2);
  Series series = ride(random, 600, 6);
  const std::size_t plain = encode_block(series).size();
  series.columns[0].values[0] = 0.1 + 0.2;
  EXPECT_LT(encode_block(series).size(), plain + 40);
}

TEST(BlockCodec, DetectsAnyChangedByteAndAnyCut) {
  Random random(3);
  const std::string block = encode_block(ride(random, 20, 6));
  for (std::size_t place = 0; place < block.size(); ++place) {
    std::string changed = block;
    changed[place] = static_cast<char>(changed[place] ^ (1 << random.below(8)));
    EXPECT_THROW(decode_block(changed), DamagedData);
    EXPECT_THROW(decode_block(block.substr(0, place)), DamagedData);
  }
}

TEST(BlockCodec, BelievesOnlyASizeThatTheBytesCouldHold) {
  using namespace std::string_literals;
  std::string claims_4_gib = "\x01\x28\xb5\x2f\xfd\xa0\xff\xff\xff\xff\x01\x00\x00"s;
  seal(claims_4_gib);
  EXPECT_THROW(decode_block(claims_4_gib), DamagedData);

  const std::vector<double> nowhere(1'000'000, kMissing);
  const Series emptiest{.time_ms = std::vector<std::int64_t>(nowhere.size()), .lat = nowhere, .lon = nowhere};
  EXPECT_EQ(decode_block(encode_block(emptiest)).size(), nowhere.size());
}

TEST(UploadCodec, GivesBackEveryBitAndDetectsDamage) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    Batch batch{.sensor_names = {"a", "b", "c"}, .rows = random_series(random)};
    batch.sensor_names.resize(1 + random.below(3));
    while (batch.sensor.size() < batch.rows.size()) batch.sensor.push_back(random.below(batch.sensor_names.size()));
    std::string bytes = encode_upload(batch);
    const Batch back = decode_upload(bytes);
    ASSERT_EQ(back.sensor_names, batch.sensor_names);
    ASSERT_EQ(back.sensor, batch.sensor);
    ASSERT_EQ(exact_content(back.rows), exact_content(batch.rows));
    bytes[random.below(bytes.size())] ^= 1;
    ASSERT_THROW(decode_upload(bytes), DamagedData);
  }
}

}  // namespace
}  // namespace crowdcal
