#pragma once

// Private to the transport: no other file should pay for these headers.
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>

#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "server/http/growing_body.hpp"
#include "server/http/service.hpp"
#include "server/http/workers.hpp"

namespace crowdcal::http {

using Clock = std::chrono::steady_clock;
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type>;

struct SharedByConnections {
  Limits limits;
  Service& service;
  Workers& workers;
  std::string date_header;
  std::size_t bodies_in_memory_bytes = 0;
  std::size_t answers_in_memory_bytes = 0;
  // Called when those pass their limits.
  std::function<void()> shed_bodies;
  std::function<void()> shed_answers;
  std::array<char, 64 << 10> discarded{};  // Where lingering connections read to.
  bool draining = false;
};

// One client, served a request at a time on the I/O thread. It always has exactly one thing under way (a read, a write,
// the service's answer or a stream's next part) and ends only as that completes, so callbacks need not keep it alive.
class Connection {
 public:
  Connection(Socket socket, SharedByConnections& shared);

  // `destroy` is the last thing that the connection calls.
  void start(std::function<void()> destroy);
  void enforce_deadline(Clock::time_point now);
  void close();
  // Frees the memory of a body that is still arriving. The client then gets a 503.
  void shed_body();

  bool is_idle() const { return phase_ == Phase::kIdle; }
  // A connection that waits for the server's own work is neither of these two.
  bool is_between_requests() const;
  bool is_transferring() const;
  bool is_receiving_large_body() const;
  // The highest is shed first.
  std::pair<bool, std::size_t> body_rank() const { return {!admission_.is_trusted, body_bytes_}; }
  bool holds_large_answer() const { return answer_bytes_ > 0; }
  // When the client last began a step, or made headway with a body.
  Clock::time_point silent_since() const { return silent_since_; }

 private:
  enum class Phase { kIdle, kHeader, kBody, kServing, kWriting, kLingering };

  void await_request();
  void read();
  void parse();
  bool admit();
  bool account_for_body();
  void serve();
  void refuse(int status, std::string_view detail);
  void respond(Response response);
  void write(void (Connection::*next)());
  void resume_body();
  bool wants_trailer() const;
  void pull_stream();
  void finish_response();
  void linger();
  void end();

  void enter(Phase phase, Clock::duration patience);
  void note_progress(std::size_t bytes);
  void release_body();
  void account_for_answer(std::size_t bytes);
  bool has_too_many_fields() const;

  Socket socket_;
  Socket::executor_type executor_;
  SharedByConnections& shared_;
  std::function<void()> destroy_;
  Phase phase_ = Phase::kIdle;
  Clock::time_point deadline_;
  Clock::time_point silent_since_;
  std::size_t progress_bytes_ = 0;

  boost::beast::flat_buffer input_;
  std::optional<boost::beast::http::request_parser<GrowingBody>> parser_;
  Request request_;
  Admission admission_;
  std::size_t body_bytes_ = 0;  // This connection's share of `bodies_in_memory_bytes`.
  bool is_body_shed_ = false;

  std::string output_;
  std::size_t written_ = 0;
  std::size_t answer_bytes_ = 0;  // This connection's share of `answers_in_memory_bytes`.
  Stream stream_;
  bool head_only_ = false;
  bool speaks_1_1_ = true;
  bool keep_alive_ = false;
};

}  // namespace crowdcal::http
