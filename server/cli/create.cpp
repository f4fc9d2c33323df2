#include <fmt/format.h>

#include <algorithm>

#include "proto/settings.hpp"
#include "server/cli/files.hpp"
#include "server/cli/remote.hpp"

namespace crowdcal {
namespace {

struct CreateArguments {
  Remote remote;
  std::string settings;
  std::vector<std::string> quantities;
  bool replace = false;
};

void create(const CreateArguments& arguments) {
  Settings settings;
  if (!arguments.settings.empty())
    settings = or_stop(decode_settings(InputFile(arguments.settings).text()), arguments.settings);
  for (const std::string& name : arguments.quantities) {
    if (std::ranges::count(settings.quantities, name, &QuantitySettings::name) == 0)
      settings.quantities.push_back({.name = name});
  }
  if (arguments.settings.empty() && settings.quantities.empty()) {
    throw std::runtime_error("say what the campaign measures, with --quantity NAME or --settings FILE.json");
  }
  const Remote& remote = arguments.remote;
  Client client = remote.connect();
  const bool exists = client.send("GET", remote.path()).status == 200;
  if (exists && !arguments.replace) {
    throw std::runtime_error(
        fmt::format("the campaign {} exists; --replace gives it these settings and keeps its data", remote.campaign));
  }
  client.call("PUT", remote.path(), encode_settings(settings));
  print_result(fmt::format("{} the campaign {} at {}{}\n", exists ? "Updated" : "Created", remote.campaign,
                           client.server(), remote.path()));
}

}  // namespace

void add_create(Command program) {
  const auto arguments = std::make_shared<CreateArguments>();
  const Command command = program.subcommand("create", "Create a campaign on a server, or replace its settings");
  command.option("--quantity", arguments->quantities, "What it measures, with the default settings").value_name("NAME");
  command.option("--settings", arguments->settings, "Its settings in full").value_name("FILE.json");
  command.flag("--replace", arguments->replace, "Replace the settings of a campaign that exists");
  arguments->remote.add_to(command).required();
  command.action([arguments] { create(*arguments); });
}

}  // namespace crowdcal
