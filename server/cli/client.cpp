#include "server/cli/client.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <thread>

#include "proto/answers.hpp"
#include "proto/text/text.hpp"
#include "server/cli/terminal.hpp"

namespace crowdcal {
namespace {

constexpr int kMostTries = 10;
constexpr long kConnectTimeoutS = 10;
constexpr long kSilenceTimeoutS = 300;

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

struct Reception {
  CURL* curl = nullptr;
  const Client::Sink& sink;
  std::string body;
  std::exception_ptr fault;
};

int status_of(CURL* curl) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

bool has_field(CURL* curl, const char* name) {
  curl_header* field = nullptr;
  return curl_easy_header(curl, name, 0, CURLH_HEADER | CURLH_TRAILER, -1, &field) == CURLHE_OK;
}

// No exception may pass through libcurl.
std::size_t receive(char* bytes, std::size_t, std::size_t count, void* context) {
  Reception& reception = *static_cast<Reception*>(context);
  try {
    if (reception.sink && status_of(reception.curl) == 200) {
      reception.sink({bytes, count});
    } else {
      reception.body.append(bytes, count);
    }
    return count;
  } catch (...) {
    reception.fault = std::current_exception();
    return 0;
  }
}

}  // namespace

Client::Client(std::string server, std::string token)
    : server_(std::move(server)), token_(std::move(token)), curl_(curl_easy_init(), curl_easy_cleanup) {
  if (!curl_) throw std::runtime_error("libcurl could not start");
  if (!std::ranges::all_of(token_, is_plain))
    throw std::runtime_error("the token holds a space or an unusual character");
  while (server_.ends_with('/')) server_.pop_back();
}

ServerAnswer Client::send_once(std::string_view method, const std::string& path, std::string_view body,
                               const Sink& sink) {
  CURL* curl = curl_.get();
  Reception reception{curl, sink};
  std::array<char, CURL_ERROR_SIZE> cause{};
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(curl_slist_append(nullptr, "Expect:"),
                                                                            curl_slist_free_all);
  if (!token_.empty()) curl_slist_append(headers.get(), ("Authorization: Bearer " + token_).c_str());

  if (sink) curl_slist_append(headers.get(), "TE: trailers");

  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, (server_ + path).c_str());
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, std::string(method).c_str());
  if (method != "GET" && method != "DELETE") {
    const bool is_json = body.empty() || looks_like_json(body);
    curl_slist_append(headers.get(), is_json ? "Content-Type: application/json" : "Content-Type: text/csv");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
  }
  if (is_loopback(server_)) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  if (const char* file = std::getenv("CURL_CA_BUNDLE")) curl_easy_setopt(curl, CURLOPT_CAINFO, file);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectTimeoutS);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kSilenceTimeoutS);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reception);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  const CURLcode result = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);

  if (reception.fault) std::rethrow_exception(reception.fault);
  if (result != CURLE_OK) {
    throw std::runtime_error(
        fmt::format("{} {}: {}", status_of(curl) == 0 ? "no answer from" : "an answer was cut short by", server_,
                    printable(cause[0] == 0 ? curl_easy_strerror(result) : cause.data())));
  }
  if (sink && has_field(curl, "Trailer") && !has_field(curl, "Complete")) {
    throw std::runtime_error("an answer was cut short behind the proxy at " + server_);
  }
  return {status_of(curl), std::move(reception.body)};
}

ServerAnswer Client::send(std::string_view method, const std::string& path, std::string_view body, const Sink& sink) {
  for (int tries = 1;; ++tries) {
    ServerAnswer answer = send_once(method, path, body, sink);
    if (answer.status != 503 || tries == kMostTries) return answer;
    curl_off_t wait_s = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &wait_s);
    wait_s = std::clamp<curl_off_t>(wait_s, 1, 30);
    tell(fmt::format("Trying again in {} s: {}", wait_s, problem_detail(answer.body)));
    std::this_thread::sleep_for(std::chrono::seconds(wait_s));
  }
}

std::string Client::body_of(ServerAnswer answer) {
  if (answer.status / 100 == 2) return std::move(answer.body);
  throw std::runtime_error(
      fmt::format("the server answered {}: {}", answer.status, printable(problem_detail(answer.body))));
}

std::string Client::call(std::string_view method, const std::string& path, std::string_view body) {
  return body_of(send(method, path, body));
}

void Client::download(const std::string& path, const Sink& sink) { body_of(send("GET", path, {}, sink)); }

std::string url_escaped(std::string_view text) {
  const std::string whole(text);
  return CurlText(curl_easy_escape(nullptr, whole.c_str(), static_cast<int>(whole.size())), curl_free).get();
}

std::string campaign_path(std::string_view campaign) { return "/v1/campaigns/" + url_escaped(campaign); }

std::string query_of(const std::vector<std::pair<std::string_view, std::string>>& parameters) {
  std::string query;
  for (const auto& [name, value] : parameters) {
    if (!value.empty()) query += fmt::format("{}{}={}", query.empty() ? '?' : '&', name, url_escaped(value));
  }
  return query;
}

bool is_loopback(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(curl_url(), curl_url_cleanup);
  char* found = nullptr;
  if (curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), CURLU_GUESS_SCHEME) != CURLUE_OK ||
      curl_url_get(parts.get(), CURLUPART_HOST, &found, 0) != CURLUE_OK) {
    return false;
  }
  const std::string host = CurlText(found, curl_free).get();
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

}  // namespace crowdcal
