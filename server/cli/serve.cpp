#include <fmt/format.h>

#include <cstdlib>
#include <memory>

#include "server/cli/command.hpp"
#include "server/log.hpp"
#include "server/process.hpp"
#include "server/server.hpp"

namespace crowdcal {
namespace {

struct ServeArguments {
  ServerOptions options;
  std::string data = options.data;
  std::string log_level = "info";
  std::string log_format = "text";
};

void serve(const ServeArguments& arguments) {
  set_log_level(arguments.log_level);
  set_log_format(arguments.log_format);
  ServerOptions options = arguments.options;
  options.data = arguments.data;
  // Not a flag, since anybody on the machine can read a command line.
  if (const char* token = std::getenv("CROWDCAL_ADMIN_TOKEN")) options.admin_token = trimmed(token);
  if (const char* token = std::getenv("CROWDCAL_METRICS_TOKEN")) options.metrics_token = trimmed(token);

  prepare_process();
  Server server(options);
  log_info(fmt::format("serving {} from {}", server.url(), arguments.data));
  if (options.admin_token.empty()) {
    log_info("the admin token is in " + server.store().folder().admin_token_file().string());
  } else if (options.admin_token.size() < 16) {
    log_warning("CROWDCAL_ADMIN_TOKEN is short enough to guess; use 16 characters or more");
  }
  await_stop_signal();
  log_info("stopping once the requests in flight are answered");
}

}  // namespace

void add_serve(Command program) {
  const auto arguments = std::make_shared<ServeArguments>();
  const Command command = program.subcommand(
      "serve", "Run the server. CROWDCAL_ADMIN_TOKEN sets the admin token; otherwise it is in DIR/admin-token");
  command.option("--data", arguments->data, "The folder for the database").value_name("DIR").env("CROWDCAL_DATA");
  command.option("--listen", arguments->options.listen, "The address to listen on")
      .value_name("HOST:PORT")
      .env("CROWDCAL_LISTEN");
  command.option("--threads", arguments->options.threads, "Threads for a run; 0 for one on each core")
      .within(0, 1024)
      .env("CROWDCAL_THREADS");
  command.option("--base-map", arguments->options.base_map, "Tiles for maps, as in https://HOST/{z}/{x}/{y}.png")
      .value_name("URL")
      .env("CROWDCAL_BASE_MAP");
  command.option("--base-map-credit", arguments->options.base_map_credit, "The credit that those tiles ask for")
      .env("CROWDCAL_BASE_MAP_CREDIT");
  command.option("--log-level", arguments->log_level, "The least that is logged; debug adds every request")
      .one_of({"debug", "info", "warning", "error", "off"})
      .env("CROWDCAL_LOG_LEVEL");
  command.option("--log-format", arguments->log_format, "The form of the log's lines")
      .one_of({"text", "json"})
      .env("CROWDCAL_LOG_FORMAT");
  command.action([arguments] { serve(*arguments); });
}

}  // namespace crowdcal
