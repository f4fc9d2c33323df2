#include "tests/server/support/link.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "proto/json.hpp"

namespace crowdcal {

Json Received::json() const { return Json::parse(body); }

Link::Link(std::uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
  const timeval patience{.tv_sec = 20};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  is_connected_ = connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

Link::~Link() { close(socket_); }

void Link::send(std::string_view bytes) const { ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

Received Link::receive_head() {
  Received received;
  const std::string status_line = take_line();
  if (!status_line.starts_with("HTTP/1.1 ")) return received;
  received.status = std::stoi(status_line.substr(9, 3));
  for (std::string line = take_line(); !line.empty(); line = take_line()) {
    std::string name = line.substr(0, line.find(':'));
    std::ranges::transform(name, name.begin(), [](char letter) { return std::tolower(letter); });
    received.headers[name] = line.substr(name.size() + 2);
  }
  return received;
}

void Link::receive_body(Received& received) {
  if (received.headers.contains("content-length")) {
    received.is_whole = take(std::stoul(received.headers["content-length"]), received.body);
  } else if (received.headers.contains("transfer-encoding")) {
    for (std::string size; !received.is_whole && !(size = take_line()).empty(); take_line()) {
      received.is_whole = take(std::stoul(size, nullptr, 16), received.body) && size == "0";
    }
  } else if (received.status == 200) {
    while (fill()) received.body += std::exchange(buffer_, "");
    received.body += std::exchange(buffer_, "");
    received.is_whole = errno != ECONNRESET;
  }
}

Received Link::receive() {
  Received received = receive_head();
  receive_body(received);
  return received;
}

Received Link::exchange(std::string_view request) {
  send(request);
  return receive();
}

bool Link::ends() { return buffer_.empty() && !fill() && has_ended_; }

bool Link::fill() {
  std::array<char, 1 << 16> bytes;
  errno = 0;
  const ssize_t count = recv(socket_, bytes.data(), bytes.size(), 0);
  has_ended_ = count == 0 || errno == ECONNRESET;
  if (count > 0) buffer_.append(bytes.data(), count);
  return count > 0;
}

std::string Link::take_line() {
  while (!buffer_.contains("\r\n")) {
    if (!fill()) return "";
  }
  std::string line = buffer_.substr(0, buffer_.find("\r\n"));
  buffer_.erase(0, line.size() + 2);
  return line;
}

bool Link::take(std::size_t count, std::string& out) {
  while (buffer_.size() < count) {
    if (!fill()) return false;
  }
  out.append(buffer_, 0, count);
  buffer_.erase(0, count);
  return true;
}

std::string request_text(std::string_view method, std::string_view target, std::string_view body,
                         std::string_view headers) {
  return fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\n{}Content-Length: {}\r\n\r\n{}", method, target, headers,
                     body.size(), body);
}

}  // namespace crowdcal
