#include <fmt/format.h>

#include <filesystem>

#include "proto/csv/field.hpp"
#include "proto/roster.hpp"
#include "server/cli/files.hpp"
#include "server/cli/remote.hpp"

namespace crowdcal {
namespace {

struct EnrolArguments {
  Remote remote;
  std::string roster;
  std::string output = "-";
  bool no_tokens = false;
};

void enrol(const EnrolArguments& arguments) {
  const InputFile roster(arguments.roster);
  or_stop(decode_roster(roster.text()), arguments.roster);
  // The server shows a token only once, so there must be somewhere to put it, and no older one there.
  if (arguments.output != "-" && std::filesystem::is_regular_file(arguments.output)) {
    throw std::runtime_error(arguments.output + " exists, and may hold tokens that cannot be shown again");
  }
  OutputFile output(arguments.output, OutputFile::Readers::kOwner);
  const Enrolment enrolment = read_enrolment(arguments.remote.connect().call(
      arguments.no_tokens ? "PATCH" : "POST", arguments.remote.path() + "/sensors", roster.text()));

  std::string text = "sensor,token\n";
  for (const SensorSecret& sensor : enrolment.sensors) {
    append_csv_text(text, sensor.sensor);
    append_csv_text(text += ',', sensor.secret);
    text += '\n';
  }
  if (!arguments.no_tokens) {
    output.write(text);
    output.finish();
  }
  for (const std::string& note : enrolment.notes) tell(arguments.roster + ": " + note);
  tell(
      fmt::format("{} {}.", arguments.no_tokens ? "Updated" : "Enrolled", counted(enrolment.sensors.size(), "sensor")));
}

}  // namespace

void add_enrol(Command program) {
  const auto arguments = std::make_shared<EnrolArguments>();
  const Command command = program.subcommand("enrol", "Enrol a roster's sensors on a server, and print their tokens");
  command.option("--output", arguments->output, "A new file for the tokens").value_name("TOKENS.csv");
  command.flag("--no-tokens", arguments->no_tokens, "Only record the roster's facts, such as a move or a swap");
  arguments->remote.add_to(command).required();
  command.option("roster", arguments->roster, "CSV or JSON").value_name("FILE").required();
  command.action([arguments] { enrol(*arguments); });
}

}  // namespace crowdcal
