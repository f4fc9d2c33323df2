#include <fmt/format.h>

#include <algorithm>

#include "proto/settings.hpp"
#include "server/cli/files.hpp"
#include "server/cli/outcome_text.hpp"
#include "server/cli/remote.hpp"

namespace crowdcal {
namespace {

struct RunArguments {
  Remote remote;
  std::string format = "table";
  bool no_wait = false;
};

void print_run(const RunAnswer& answer, const Settings& settings) {
  print_result(describe(answer.run) + "\n");
  for (const Outcome& outcome : answer.outcomes) {
    const auto quantity = std::ranges::find(settings.quantities, outcome.quantity, &QuantitySettings::name);
    if (!outcome.failure.empty() || quantity == settings.quantities.end()) continue;
    print_result(fmt::format("\n{}: {}, {}\n{}", printable(outcome.quantity), counted(outcome.readings, "reading"),
                             counted(outcome.rendezvous, "rendezvous"), evidence_text(outcome, *quantity)));
    tell_remarks(outcome);
  }
}

void run(const RunArguments& arguments) {
  const Remote& remote = arguments.remote;
  Client client = remote.connect();
  std::optional<Progress> progress(std::in_place);
  const std::string body = arguments.no_wait ? client.call("POST", remote.path() + "/runs")
                                             : run_and_wait(client, remote.campaign, *progress);
  progress.reset();
  const RunAnswer answer = read_run(body);
  if (arguments.format == "json") {
    print_result(body + "\n");
  } else {
    print_run(answer, or_stop(decode_settings(client.call("GET", remote.path())), "the campaign's settings"));
  }
  if (!answer.run.error.empty()) throw std::runtime_error(printable(answer.run.error));
}

}  // namespace

void add_run(Command program) {
  const auto arguments = std::make_shared<RunArguments>();
  const Command command = program.subcommand("run", "Have a server calibrate a campaign now, and show the evidence");
  command.flag("--no-wait", arguments->no_wait, "Return as soon as the run is queued");
  command.option("--format", arguments->format, "The form of the results").one_of({"table", "json"});
  arguments->remote.add_to(command).required();
  command.action([arguments] { run(*arguments); });
}

}  // namespace crowdcal
