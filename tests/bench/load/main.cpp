// usage: bench_load PORT CONNECTIONS FILE
// Sends each HTTP request in the file once to that port on loopback, and prints the seconds taken. A zero byte ends
// each request. A connection waits for its answer before it sends another, and any answer but a success is an error.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace crowdcal {
namespace {

constexpr int kPatienceMs = 60'000;

void require(bool holds, const char* fault) {
  if (!holds) throw std::runtime_error(fault);
}

int connect_to(std::uint16_t port) {
  const int link = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  require(connect(link, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0, "cannot connect");
  const int on = 1;
  setsockopt(link, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return link;
}

bool is_whole(const std::string& answer) {
  constexpr std::string_view kLength = "Content-Length: ";
  const std::size_t head = answer.find("\r\n\r\n");
  if (head == std::string::npos) return false;
  const std::size_t length = answer.find(kLength);
  return length > head || answer.size() >= head + 4 + std::stoul(answer.substr(length + kLength.size(), 10));
}

double send_all(std::uint16_t port, std::size_t connections, const std::vector<std::string>& requests) {
  std::vector<pollfd> links(connections);
  for (pollfd& link : links) link = {.fd = connect_to(port), .events = POLLIN};
  std::size_t sent = 0;
  const auto send_next = [&](const pollfd& link) {
    if (sent == requests.size()) return;
    const std::string& request = requests[sent++];
    require(send(link.fd, request.data(), request.size(), MSG_NOSIGNAL) == std::ssize(request), "cannot send");
  };

  const auto start = std::chrono::steady_clock::now();
  for (const pollfd& link : links) send_next(link);
  std::vector<std::string> answers(connections);
  std::array<char, 4096> piece;
  for (std::size_t answered = 0; answered < requests.size();) {
    require(poll(links.data(), links.size(), kPatienceMs) > 0, "no answer came");
    for (std::size_t index = 0; index < connections; ++index) {
      if (links[index].revents == 0) continue;
      const ssize_t count = read(links[index].fd, piece.data(), piece.size());
      require(count > 0, "the server hung up");
      std::string& answer = answers[index].append(piece.data(), count);
      if (!is_whole(answer)) continue;
      require(answer.starts_with("HTTP/1.1 2"), answer.c_str());
      answer.clear();
      ++answered;
      send_next(links[index]);
    }
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace
}  // namespace crowdcal

int main(int argc, char** argv) try {
  crowdcal::require(argc == 4, "usage: bench_load PORT CONNECTIONS FILE");
  std::ifstream file(argv[3], std::ios::binary);
  std::vector<std::string> requests;
  for (std::string request; std::getline(file, request, '\0');) requests.push_back(request);
  crowdcal::require(!requests.empty(), "the file holds no requests");
  std::printf("%f\n", crowdcal::send_all(std::stoi(argv[1]), std::stoul(argv[2]), requests));
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_load: %s\n", error.what());
  return 1;
}
