#pragma once

#include <boost/asio/buffer.hpp>
#include <boost/beast/core/error.hpp>
#include <boost/optional/optional.hpp>

#include <algorithm>
#include <cstdint>
#include <string>

namespace crowdcal::http {

// A body for Beast's parser that takes memory as bytes arrive. Its string_body reserves all that a header announces.
struct GrowingBody {
  using value_type = std::string;  // NOLINT(readability-identifier-naming): Beast's name.

  class reader {  // NOLINT(readability-identifier-naming): Beast's name.
   public:
    reader(auto& /*header*/, std::string& body) : body_(body) {}

    void init(const boost::optional<std::uint64_t>& length, boost::beast::error_code& error) {
      announced_ = length.value_or(0);
      error = {};
    }

    std::size_t put(const auto& buffers, boost::beast::error_code& error) {
      const std::size_t held = body_.size();
      const std::size_t size = held + boost::asio::buffer_size(buffers);
      if (size > body_.capacity() && size < announced_) body_.reserve(std::min<std::uint64_t>(announced_, 4 * size));
      body_.resize(size);
      error = {};
      return boost::asio::buffer_copy(boost::asio::buffer(body_) + held, buffers);
    }

    static void finish(boost::beast::error_code& error) { error = {}; }

   private:
    std::string& body_;
    std::uint64_t announced_ = 0;
  };
};

}  // namespace crowdcal::http
