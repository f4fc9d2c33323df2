#include "server/http/connection.hpp"

#include <boost/asio/dispatch.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/compile.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <limits>
#include <utility>

namespace crowdcal::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using boost::system::error_code;

constexpr std::size_t kIdleReadBytes = 2 << 10;  // Small, since every idle connection holds this much.
constexpr std::size_t kBodyReadBytes = 64 << 10;
constexpr std::size_t kProgressBytes = 16 << 10;
constexpr std::size_t kStreamBytes = 1 << 20;  // Stands for what a stream holds beside its latest part.
constexpr auto kLinger = std::chrono::seconds(5);
constexpr std::string_view kNoRoom =
    "The server is receiving too much at once. Nothing was stored; send it again shortly.";

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string too_large(std::size_t limit) {
  if (limit == 0) return "This route takes no body.";
  return fmt::format("The body is larger than the {} bytes that this route takes. Send it in parts.", limit);
}

}  // namespace

Connection::Connection(Socket socket, SharedByConnections& shared)
    : socket_(std::move(socket)), executor_(socket_.get_executor()), shared_(shared) {}

void Connection::start(std::function<void()> destroy) {
  destroy_ = std::move(destroy);
  error_code ignored;
  std::ignore = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  await_request();
}

void Connection::enforce_deadline(Clock::time_point now) {
  error_code ignored;
  if (phase_ != Phase::kServing && now >= deadline_) std::ignore = socket_.cancel(ignored);
}

void Connection::close() {
  error_code ignored;
  // HTTP/1.0 has no last chunk to go missing, so only a reset tells its clients that a body is not whole.
  if (stream_ && !speaks_1_1_) std::ignore = socket_.set_option(asio::socket_base::linger(true, 0), ignored);
  std::ignore = socket_.close(ignored);
  account_for_answer(0);
}

void Connection::shed_body() {
  is_body_shed_ = true;
  release_body();
  error_code ignored;
  std::ignore = socket_.cancel(ignored);
}

bool Connection::is_receiving_large_body() const { return phase_ == Phase::kBody && body_bytes_ > kIdleReadBytes; }

bool Connection::is_between_requests() const {
  return socket_.is_open() && (phase_ <= Phase::kHeader || phase_ == Phase::kLingering);
}

bool Connection::is_transferring() const {
  return socket_.is_open() && (phase_ == Phase::kBody || phase_ == Phase::kWriting);
}

void Connection::await_request() {
  request_.method.clear();
  request_.path.clear();
  request_.query.clear();
  request_.headers.clear();
  head_only_ = keep_alive_ = false;
  parser_.emplace();
  parser_->header_limit(shared_.limits.header_bytes);
  parser_->body_limit(std::numeric_limits<std::uint64_t>::max());  // Each route has its own.
  if (input_.capacity() > kIdleReadBytes) input_.shrink_to_fit();
  if (output_.capacity() > kProgressBytes) std::string().swap(output_);
  enter(Phase::kIdle, shared_.limits.idle);
  parse();
}

void Connection::read() {
  const std::size_t room = phase_ == Phase::kBody ? kBodyReadBytes : kIdleReadBytes;
  socket_.async_read_some(input_.prepare(room), [this](error_code error, std::size_t bytes) {
    if (is_body_shed_) return refuse(503, kNoRoom);
    if (error == asio::error::operation_aborted && !is_idle()) return refuse(408, "The request came too slowly.");
    if (error) return end();
    input_.commit(bytes);
    if (phase_ == Phase::kBody) note_progress(bytes);
    parse();
  });
}

void Connection::parse() {
  while (!parser_->is_done()) {
    if (input_.size() == 0) return read();
    if (is_idle()) enter(Phase::kHeader, shared_.limits.header);
    error_code error;
    input_.consume(parser_->put(input_.data(), error));
    const bool wants_more = error == beast::http::error::need_more;
    if (error == beast::http::error::header_limit || (wants_more && input_.size() > shared_.limits.header_bytes)) {
      return refuse(431, fmt::format("The header is larger than {} bytes.", shared_.limits.header_bytes));
    }
    if (phase_ == Phase::kHeader && has_too_many_fields()) {
      parser_->get().clear();
      return refuse(431, fmt::format("The header has more than {} fields.", shared_.limits.header_fields));
    }
    if (wants_more) return read();
    if (error) return refuse(400, fmt::format("This is not valid HTTP: {}.", error.message()));
    if (phase_ == Phase::kHeader && parser_->is_header_done() && !admit()) return;
    if (!account_for_body()) return;
  }
  serve();
}

// Parsed, a field takes far more memory than its few bytes.
bool Connection::has_too_many_fields() const {
  return std::cmp_greater(std::distance(parser_->get().begin(), parser_->get().end()), shared_.limits.header_fields);
}

// Returns false if it has begun to write instead of reading on.
bool Connection::admit() {
  const auto& header = parser_->get();
  head_only_ = header.method() == beast::http::verb::head;
  speaks_1_1_ = header.version() >= 11;
  request_.method = head_only_ ? std::string_view("GET") : std::string_view(header.method_string());
  for (const auto& field : header) request_.headers.emplace_back(lower_case(field.name_string()), field.value());
  const auto is_separator = [](char letter) { return letter == '/' || letter == '&'; };
  if (std::cmp_greater(std::ranges::count_if(header.target(), is_separator), shared_.limits.header_fields)) {
    refuse(400, fmt::format("The URL has more than {} segments and parameters.", shared_.limits.header_fields));
    return false;
  }
  if (!parse_target(header.target(), request_)) {
    refuse(400, "The request's URL is not valid. Percent-encode any special characters in it.");
    return false;
  }
  const std::string_view coding = request_.header("transfer-encoding");
  if (!coding.empty() && !(parser_->chunked() && beast::iequals(coding, "chunked"))) {
    refuse(400, "The only Transfer-Encoding is chunked. Name gzip in Content-Encoding.");
    return false;
  }

  std::variant<Admission, Response> verdict = shared_.service.admit(request_);
  if (auto* answer = std::get_if<Response>(&verdict)) {
    keep_alive_ = parser_->is_done() && parser_->keep_alive();
    respond(std::move(*answer));
    return false;
  }
  admission_ = std::get<Admission>(std::move(verdict));
  if (parser_->content_length().value_or(0) > admission_.body_limit) {
    refuse(413, too_large(admission_.body_limit));
    return false;
  }
  if (parser_->is_done()) return true;
  if (speaks_1_1_ && beast::iequals(request_.header("expect"), "100-continue")) {
    output_ = "HTTP/1.1 100 Continue\r\n\r\n";
    write(&Connection::resume_body);
    return false;
  }
  enter(Phase::kBody, shared_.limits.stall);
  return true;
}

void Connection::resume_body() {
  enter(Phase::kBody, shared_.limits.stall);
  parse();
}

// Counts bytes as they arrive, so that nobody can claim the memory by only announcing a large body.
bool Connection::account_for_body() {
  const std::size_t size = parser_->get().body().size();
  shared_.bodies_in_memory_bytes += size - std::exchange(body_bytes_, size);
  if (size > admission_.body_limit) {
    refuse(413, too_large(admission_.body_limit));
    return false;
  }
  if (is_receiving_large_body() && shared_.bodies_in_memory_bytes > shared_.limits.bodies_in_memory_bytes)
    shared_.shed_bodies();
  if (!is_body_shed_) return true;
  refuse(503, kNoRoom);
  return false;
}

void Connection::serve() {
  phase_ = Phase::kServing;
  keep_alive_ = parser_->keep_alive();
  request_.body = std::move(parser_->get().body());
  // The answer may come at once and replace the admission, so the function is moved out of it first.
  std::exchange(admission_.serve, nullptr)([this](Response response) {
    asio::dispatch(executor_, [this, response = std::move(response)]() mutable { respond(std::move(response)); });
  });
}

void Connection::refuse(int status, std::string_view detail) {
  keep_alive_ = false;
  respond(shared_.service.refuse(request_, status, detail));
}

void Connection::respond(Response response) {
  release_body();
  const bool has_body = response.status != 204 && response.status != 304;
  keep_alive_ = keep_alive_ && !shared_.draining && (speaks_1_1_ || !response.stream);

  output_.clear();
  const auto out = std::back_inserter(output_);
  const std::string_view reason = beast::http::obsolete_reason(static_cast<beast::http::status>(response.status));
  fmt::format_to(out, FMT_COMPILE("HTTP/1.1 {} {}\r\n"), response.status, reason);
  output_.append(shared_.date_header).append(shared_.service.common_headers());
  for (const auto& [name, value] : response.headers) output_.append(name).append(": ").append(value).append("\r\n");
  if (!response.content_type.empty()) output_.append("Content-Type: ").append(response.content_type).append("\r\n");
  if (response.stream && speaks_1_1_) output_ += "Transfer-Encoding: chunked\r\n";
  if (response.stream && wants_trailer()) output_ += "Trailer: Complete\r\n";
  if (!response.stream && has_body) fmt::format_to(out, FMT_COMPILE("Content-Length: {}\r\n"), response.body.size());
  if (!keep_alive_) output_ += "Connection: close\r\n";
  if (keep_alive_ && !speaks_1_1_) output_ += "Connection: keep-alive\r\n";
  output_ += "\r\n";
  if (has_body && !head_only_) {
    output_ += response.body;
    stream_ = std::move(response.stream);
  }
  write(stream_ ? &Connection::pull_stream : &Connection::finish_response);
}

void Connection::write(void (Connection::*next)()) {
  if (written_ == 0) {
    enter(Phase::kWriting, shared_.limits.stall);
    account_for_answer((output_.size() > kProgressBytes ? output_.size() : 0) + (stream_ ? kStreamBytes : 0));
  }
  socket_.async_write_some(asio::buffer(output_) + written_, [this, next](error_code error, std::size_t bytes) {
    if (error) return end();
    written_ += bytes;
    note_progress(bytes);
    if (written_ < output_.size()) return write(next);
    written_ = 0;
    account_for_answer(0);
    (this->*next)();
  });
}

// Some proxies end a stream that broke off as if it were whole. Behind them, only a missing trailer shows it.
bool Connection::wants_trailer() const { return speaks_1_1_ && beast::iequals(request_.header("te"), "trailers"); }

void Connection::pull_stream() {
  phase_ = Phase::kServing;
  shared_.workers.post([this] {
    bool more = false;
    output_.clear();
    try {
      more = stream_(output_);
    } catch (const std::exception&) {
      return asio::post(executor_, [this] { end(); });
    }
    if (speaks_1_1_ && !output_.empty()) output_.insert(0, fmt::format("{:x}\r\n", output_.size())).append("\r\n");
    if (speaks_1_1_ && !more) output_ += wants_trailer() ? "0\r\nComplete: yes\r\n\r\n" : "0\r\n\r\n";
    asio::post(executor_, [this, more] { write(more ? &Connection::pull_stream : &Connection::finish_response); });
  });
}

void Connection::finish_response() {
  stream_ = nullptr;
  if (keep_alive_ && !shared_.draining) return await_request();
  if (parser_->is_done() && input_.size() == 0) return end();
  // Closing with unread input resets the connection, and the client might never see the answer.
  error_code ignored;
  std::ignore = socket_.shutdown(asio::socket_base::shutdown_send, ignored);
  enter(Phase::kLingering, kLinger);
  input_.clear();
  input_.shrink_to_fit();
  std::string().swap(output_);
  linger();
}

void Connection::linger() {
  socket_.async_read_some(asio::buffer(shared_.discarded), [this](error_code error, std::size_t) {
    if (error || Clock::now() >= deadline_) return end();
    linger();
  });
}

void Connection::end() {
  release_body();
  close();
  std::exchange(destroy_, nullptr)();
}

void Connection::enter(Phase phase, Clock::duration patience) {
  phase_ = phase;
  silent_since_ = Clock::now();
  deadline_ = silent_since_ + patience;
  progress_bytes_ = 0;
}

void Connection::note_progress(std::size_t bytes) {
  progress_bytes_ += bytes;
  if (progress_bytes_ >= kProgressBytes) enter(phase_, shared_.limits.stall);
}

void Connection::account_for_answer(std::size_t bytes) {
  shared_.answers_in_memory_bytes += bytes - std::exchange(answer_bytes_, bytes);
  if (bytes > 0 && shared_.answers_in_memory_bytes > shared_.limits.answers_in_memory_bytes) shared_.shed_answers();
}

void Connection::release_body() {
  shared_.bodies_in_memory_bytes -= std::exchange(body_bytes_, 0);
  std::string().swap(request_.body);
  std::string().swap(parser_->get().body());
  admission_ = {};
}

}  // namespace crowdcal::http
