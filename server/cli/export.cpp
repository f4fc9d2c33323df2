#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "server/cli/files.hpp"
#include "server/cli/remote.hpp"

namespace crowdcal {
namespace {

struct ExportArguments {
  Remote remote;
  std::string sensor;
  std::string from;
  std::string to;
  std::string run;
  std::string format = "csv";
  std::string output = "-";
};

void export_readings(const ExportArguments& arguments) {
  const std::string query = query_of({{"sensor", arguments.sensor},
                                      {"from", arguments.from},
                                      {"to", arguments.to},
                                      {"run", arguments.run},
                                      {"format", arguments.format}});
  // Tracks show where people live.
  OutputFile output(arguments.output, OutputFile::Readers::kOwner);
  const bool shares_terminal = arguments.output == "-" && isatty(STDOUT_FILENO) != 0;
  Progress progress;
  std::size_t lines = 0;
  arguments.remote.connect().download(arguments.remote.path() + "/readings" + query, [&](std::string_view piece) {
    output.write(piece);
    lines += std::ranges::count(piece, '\n');
    if (!shares_terminal) progress.show("exported " + counted(lines, "line"), kMissing);
  });
  output.finish();
}

}  // namespace

void add_export(Command program) {
  const auto arguments = std::make_shared<ExportArguments>();
  const Command command =
      program.subcommand("export", "Fetch a campaign's readings, raw and calibrated, from a server");
  command.option("--sensor", arguments->sensor, "Only this sensor's").value_name("NAME");
  command.option("--from", arguments->from, "From this time or UTC date on").value_name("TIME");
  command.option("--to", arguments->to, "Before this time or UTC date").value_name("TIME");
  command.option("--run", arguments->run, "Calibrate with this run's parameters, not the latest").value_name("NUMBER");
  command.option("--format", arguments->format, "The form of the file").one_of({"csv", "geojson"});
  command.option("--output", arguments->output, "The file to write; it appears only once it is whole")
      .value_name("FILE");
  arguments->remote.add_to(command).required();
  command.action([arguments] { export_readings(*arguments); });
}

}  // namespace crowdcal
