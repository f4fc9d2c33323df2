#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/json.hpp"
#include "server/server.hpp"
#include "tests/server/support/link.hpp"
#include "tests/server/support/scratch.hpp"

namespace crowdcal {

inline constexpr std::string_view kAdminToken = "admin-token-for-the-tests";

// A real server on a scratch folder, with the campaign "town", which measures pm25.
class ServerTest : public testing::Test {
 protected:
  ServerTest();

  // Again with `options`, on the same folder.
  void restart();
  // A path that does not start with a slash, the empty one included, is under the campaign's.
  Received call(std::string_view method, std::string_view path, std::string_view body = "",
                std::string_view token = kAdminToken, std::string_view headers = "");
  // The same for a call that must succeed.
  Json json(std::string_view method, std::string_view path, std::string_view body = "",
            std::string_view token = kAdminToken);

  // Returns the sensor's token.
  std::string enrol(std::string_view sensor, std::string_view role = "sensor");
  int request_run() { return json("POST", "runs")["run"]; }
  Json await_run(int run);
  Json calibration_of(std::string_view sensor, std::size_t quantity = 0);
  // The lines of an export, without its header.
  std::vector<std::string> exported(std::string_view query = "", std::string_view token = kAdminToken);

  ScratchFolder folder;
  ServerOptions options;
  std::optional<Server> server;
};

}  // namespace crowdcal
