#include "tests/server/support/server_test.hpp"

#include <fmt/format.h>

#include "proto/text/text.hpp"
#include "server/log.hpp"

namespace crowdcal {

ServerTest::ServerTest()
    : options{.data = folder.path(), .listen = "127.0.0.1:0", .admin_token = std::string(kAdminToken)} {
  set_log_level("warning");
  restart();
  json("PUT", "", R"({"quantities": {"pm25": {}}})");
}

void ServerTest::restart() { server.emplace(options); }

Received ServerTest::call(std::string_view method, std::string_view path, std::string_view body, std::string_view token,
                          std::string_view headers) {
  const std::string_view base = path.starts_with('/') ? ""
                                : path.empty()        ? "/v1/campaigns/town"
                                                      : "/v1/campaigns/town/";
  const std::string authorization = token.empty() ? "" : fmt::format("Authorization: Bearer {}\r\n", token);
  return Link(server->port())
      .exchange(request_text(method, fmt::format("{}{}", base, path), body, authorization + std::string(headers)));
}

Json ServerTest::json(std::string_view method, std::string_view path, std::string_view body, std::string_view token) {
  const Received received = call(method, path, body, token);
  if (received.status / 100 != 2) {
    throw std::runtime_error(fmt::format("{} {} answered {}: {}", method, path, received.status, received.body));
  }
  return received.body.empty() ? Json() : received.json();
}

std::string ServerTest::enrol(std::string_view sensor, std::string_view role) {
  return json("POST", "sensors", dump(Json::array({{{"sensor", sensor}, {"role", role}}})))["sensors"][0]["token"];
}

Json ServerTest::await_run(int run) {
  Json state;
  EXPECT_TRUE(eventually([&] {
    state = json("GET", fmt::format("runs/{}", run));
    return !state["finished_at"].is_null();
  }));
  return state;
}

Json ServerTest::calibration_of(std::string_view sensor, std::size_t quantity) {
  return json("GET", fmt::format("sensors/{}/calibration", sensor))["calibrations"].at(quantity);
}

std::vector<std::string> ServerTest::exported(std::string_view query, std::string_view token) {
  const Received received = call("GET", fmt::format("readings{}", query), "", token);
  EXPECT_EQ(received.status, 200) << received.body;
  EXPECT_TRUE(received.is_whole);
  return split_list(received.body.substr(received.body.find('\n') + 1), "\n");
}

}  // namespace crowdcal
