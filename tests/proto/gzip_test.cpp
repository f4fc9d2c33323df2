#include "proto/gzip.hpp"

#include <zlib.h>

#include "tests/proto/decoding.hpp"

namespace crowdcal {
namespace {

std::string gzip(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = bytes.size();
  deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

TEST(Gunzip, ReadsEveryMemberUpToItsLimit) {
  const std::string text(200'000, 'x');
  const std::string bytes = gzip(text) + gzip("end");
  EXPECT_EQ(*gunzip(bytes, 200'003), text + "end");
  EXPECT_TRUE(gunzip(bytes, 200'002).error().too_large);
}

TEST(Gunzip, RefusesWhatIsCutOrChanged) {
  std::string bytes = gzip("sensor,time\n");
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(gunzip(bytes.substr(0, size), 100).error().too_large);
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT(failure_of(gunzip(bytes, 100)), HasSubstr("damaged"));
}

}  // namespace
}  // namespace crowdcal
