#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace crowdcal {

inline constexpr const char* kDefaultServer = "http://127.0.0.1:8080";

struct ServerAnswer {
  int status = 0;
  std::string body;
};

// Calls one crowdcal server over a connection that is kept open. It waits and tries again while the server is busy.
// Any other trouble throws, with the server's own words where there are some.
class Client {
 public:
  using Sink = std::function<void(std::string_view)>;

  Client(std::string server, std::string token);

  const std::string& server() const { return server_; }

  // The body of a successful answer.
  std::string call(std::string_view method, const std::string& path, std::string_view body = {});
  // Hands over a successful answer's body as it arrives, and throws if it is cut short.
  void download(const std::string& path, const Sink& sink);
  // Any answer, for a caller that expects some refusals.
  ServerAnswer send(std::string_view method, const std::string& path, std::string_view body = {},
                    const Sink& sink = {});

  static std::string body_of(ServerAnswer answer);

 private:
  ServerAnswer send_once(std::string_view method, const std::string& path, std::string_view body, const Sink& sink);

  std::string server_;
  std::string token_;
  std::shared_ptr<void> curl_;
};

std::string campaign_path(std::string_view campaign);
std::string url_escaped(std::string_view text);
// "?name=value&..." of those that have a value.
std::string query_of(const std::vector<std::pair<std::string_view, std::string>>& parameters);
bool is_loopback(const std::string& url);

}  // namespace crowdcal
