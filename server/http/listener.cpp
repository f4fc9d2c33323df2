#include "server/http/listener.hpp"

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/chrono.h>
#include <sys/resource.h>

#include <algorithm>
#include <list>
#include <thread>
#include <vector>

#include "server/http/connection.hpp"

namespace crowdcal::http {

namespace asio = boost::asio;
using asio::ip::tcp;

namespace {

// Leaves the database some file descriptors, and makes room among connections before accepting starts to fail.
Limits within_system_limits(Limits limits) {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    const rlim_t spare = std::max(files.rlim_cur / 16, std::min<rlim_t>(files.rlim_cur / 2, 256));
    limits.connections = std::min<rlim_t>(limits.connections, files.rlim_cur - spare);
  }
  return limits;
}

void close_longest_silent(std::vector<Connection*> connections, std::size_t count) {
  const auto spared = connections.begin() + static_cast<std::ptrdiff_t>(std::min(count, connections.size()));
  std::ranges::nth_element(connections, spared, {}, &Connection::silent_since);
  std::for_each(connections.begin(), spared, [](Connection* connection) { connection->close(); });
}

}  // namespace

class Listener::Loop {
 public:
  Loop(const std::string& host, std::uint16_t port, const Limits& limits, Service& service, Workers& workers)
      : shared_{.limits = within_system_limits(limits), .service = service, .workers = workers} {
    try {
      const tcp::endpoint endpoint = *tcp::resolver(context_).resolve(host, std::to_string(port)).begin();
      acceptor_ = Acceptor(context_.get_executor(), endpoint);
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error(fmt::format("cannot listen on {}:{}: {}", host, port, error.code().message()));
    }
    port_ = acceptor_.local_endpoint().port();
    shared_.shed_bodies = [this] { shed_bodies(); };
    shared_.shed_answers = [this] { shed_answers(); };
    tick();
    thread_ = std::jthread([this] { context_.run(); });
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): posting fails only without memory, and then nothing can stop the loop.
  ~Loop() {
    asio::post(context_, [this] {
      shared_.draining = true;
      drain_deadline_ = Clock::now() + shared_.limits.drain;
      acceptor_.close();
      timer_.cancel();
    });
  }

  std::uint16_t port() const { return port_; }

 private:
  using Acceptor = asio::basic_socket_acceptor<tcp, asio::io_context::executor_type>;

  void accept() {
    accepting_ = true;
    acceptor_.async_accept([this](boost::system::error_code error, Socket socket) {
      accepting_ = false;
      if (shared_.draining) return;
      if (error == asio::error::no_descriptors && make_room()) return accept();
      if (error) return;  // Accepting again at once might spin, so it is left to the next tick.
      if (connections_.size() < shared_.limits.connections || make_room()) {
        const auto place = connections_.emplace(connections_.end(), std::move(socket), shared_);
        place->start([this, place] { connections_.erase(place); });
      }
      accept();
    });
  }

  std::vector<Connection*> those_that(bool (Connection::*test)() const) {
    std::vector<Connection*> found;
    for (Connection& connection : connections_) {
      if ((connection.*test)()) found.push_back(&connection);
    }
    return found;
  }

  // It closes several, so that a flood of connections does not pay for a search with each. Transfers go only when
  // they are nearly all that there is, since otherwise each newcomer would push out the one before it.
  bool make_room() {
    std::vector<Connection*> candidates = those_that(&Connection::is_between_requests);
    if (candidates.size() <= connections_.size() / 8) {
      std::vector<Connection*> transfers = those_that(&Connection::is_transferring);
      if (transfers.size() > candidates.size()) candidates = std::move(transfers);
    }
    close_longest_silent(candidates, 1 + candidates.size() / 64);
    return !candidates.empty();
  }

  // The largest go, and not the latest, so that a few stalled uploads cannot shut out every phone.
  void shed_bodies() {
    std::vector<Connection*> senders = those_that(&Connection::is_receiving_large_body);
    while (!senders.empty() && shared_.bodies_in_memory_bytes > shared_.limits.bodies_in_memory_bytes) {
      const auto first = std::ranges::max_element(senders, {}, &Connection::body_rank);
      (*first)->shed_body();
      senders.erase(first);
    }
  }

  void shed_answers() {
    const std::vector<Connection*> readers = those_that(&Connection::holds_large_answer);
    close_longest_silent(readers, readers.size() / 4);
  }

  // One timer for all connections costs far less than arming one for each read and write.
  void tick() {
    const Clock::time_point now = Clock::now();
    shared_.date_header = fmt::format("Date: {:%a, %d %b %Y %T} GMT\r\n", fmt::gmtime(std::time(nullptr)));
    for (Connection& connection : connections_) {
      if (shared_.draining && (now >= drain_deadline_ || connection.is_idle())) connection.close();
      connection.enforce_deadline(now);
    }
    if (shared_.draining && connections_.empty()) return;
    if (!shared_.draining && !accepting_) accept();

    const Limits& limits = shared_.limits;
    const std::chrono::milliseconds longest(shared_.draining ? 2 : 500);
    timer_.expires_after(std::min({longest, limits.idle / 4, limits.header / 4, limits.stall / 4}));
    timer_.async_wait([this](boost::system::error_code) { tick(); });
  }

  asio::io_context context_{1};
  Acceptor acceptor_{context_.get_executor()};
  asio::steady_timer timer_{context_};
  SharedByConnections shared_;
  std::list<Connection> connections_;
  Clock::time_point drain_deadline_;
  bool accepting_ = false;
  std::uint16_t port_ = 0;
  std::jthread thread_;
};

Listener::Listener(const std::string& host, std::uint16_t port, const Limits& limits, Service& service,
                   Workers& workers)
    : loop_(std::make_unique<Loop>(host, port, limits, service, workers)), port_(loop_->port()) {}

Listener::~Listener() = default;

}  // namespace crowdcal::http
