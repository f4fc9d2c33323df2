#include "proto/gzip.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

namespace crowdcal {

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

Result<std::string, DecodeFailure> gunzip(std::string_view bytes, std::size_t max_bytes) {
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> guard(&stream, inflateEnd);

  std::string text;
  std::array<char, 1 << 16> piece;
  while (true) {
    const uInt offered = std::min<std::size_t>(bytes.size(), 1 << 30);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    const int state = inflate(&stream, Z_NO_FLUSH);
    if (state != Z_OK && state != Z_STREAM_END) {
      return std::unexpected(
          DecodeFailure{fmt::format("the gzip data is damaged: {}", stream.msg ? stream.msg : "it ends too soon")});
    }
    const std::size_t made = piece.size() - stream.avail_out;
    if (made > max_bytes - text.size()) {
      return std::unexpected(
          DecodeFailure{fmt::format("the gzip data unpacks to more than {} bytes", max_bytes), true});
    }
    text.append(piece.data(), made);
    bytes.remove_prefix(offered - stream.avail_in);
    if (state == Z_STREAM_END) {
      if (bytes.empty()) return text;
      inflateReset(&stream);
    }
  }
}

}  // namespace crowdcal
