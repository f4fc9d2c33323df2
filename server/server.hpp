#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "server/http/service.hpp"
#include "server/jobs/calibration_job.hpp"
#include "server/jobs/housekeeper.hpp"

namespace crowdcal {

struct ServerOptions {
  std::filesystem::path data = "data";
  std::string listen = "127.0.0.1:8080";  // HOST:PORT. Port 0 takes any free one.
  std::string admin_token;                // If empty, the one in the data folder, which the first start makes.
  std::string metrics_token;              // If not empty, it opens /metrics and nothing else.
  unsigned threads = 0;                   // For calibration; 0 for one on each core.
  std::size_t waiting_requests = 1000;
  std::string base_map;  // A template of tiles for the pages' maps; empty for none.
  std::string base_map_credit;
  http::Limits http;
  StoreLimits store;
  MergePolicy merge;
  Calibrator calibrator = calibrate;
};

// A whole running server. The destructor lets requests in flight finish, stops any run, and closes the database.
class Server {
 public:
  // Throws, with a message for the operator, if it cannot start.
  explicit Server(const ServerOptions& options);
  ~Server();

  std::uint16_t port() const;
  // Such as http://127.0.0.1:8080
  std::string url() const;
  const std::string& admin_token() const;
  Store& store();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace crowdcal
