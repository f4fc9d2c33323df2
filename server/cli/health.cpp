#include <memory>

#include "server/cli/client.hpp"
#include "server/cli/command.hpp"
#include "server/cli/files.hpp"

namespace crowdcal {

void add_health(Command program) {
  const auto server = std::make_shared<std::string>(kDefaultServer);
  const Command command = program.subcommand("health", "Exit with status 0 if a server is up; it needs no token");
  command.option("--server", *server, "Its address").value_name("URL").env("CROWDCAL_SERVER");
  command.action([server] { print_result(Client(*server, "").call("GET", "/health") + "\n"); });
}

}  // namespace crowdcal
