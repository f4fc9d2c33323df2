#include <fmt/format.h>

#include <filesystem>
#include <memory>

#include "server/cli/command.hpp"
#include "server/cli/experiments/experiment.hpp"
#include "server/cli/files.hpp"
#include "server/cli/reading_files.hpp"
#include "server/cli/terminal.hpp"

namespace crowdcal {
namespace {

std::vector<Experiment> all_experiments() {
  std::vector<Experiment> all;
  for (const auto list : {dust_experiments, array_experiments}) std::ranges::copy(list(), std::back_inserter(all));
  return all;
}

struct ReproduceArguments {
  std::vector<std::string> names;
  std::string folder = "figures";
  bool lists = false;
  Draws draws{.threads = all_cores()};
};

void list_experiments() {
  TextTable table({{"experiment"}, {"shows"}});
  for (const Experiment& experiment : all_experiments()) table.add_row({experiment.name, experiment.title});
  print_result(table.text());
}

void run_experiments(const ReproduceArguments& arguments) {
  std::filesystem::create_directories(arguments.folder);
  for (const Experiment& experiment : all_experiments()) {
    if (!arguments.names.empty() && std::ranges::count(arguments.names, experiment.name) == 0) continue;
    tell(fmt::format("{}: {}", experiment.name, experiment.title));
    const std::string path = std::filesystem::path(arguments.folder) / (experiment.name + ".csv");
    OutputFile file(path);
    file.write(experiment.run(arguments.draws));
    file.finish();
    print_result(path + "\n");
  }
}

}  // namespace

void add_reproduce(Command program) {
  const auto arguments = std::make_shared<ReproduceArguments>();
  std::vector<std::string> names;
  for (const Experiment& experiment : all_experiments()) names.push_back(experiment.name);
  const Command command =
      program.subcommand("reproduce", "Repeat the papers' experiments, and write each as a CSV file");
  command.option("experiments", arguments->names, "Which to run (default: all)").one_of(names);
  command.flag("--list", arguments->lists, "Only say what each experiment shows");
  command.option("--out", arguments->folder, "The folder for the files").value_name("DIR");
  command.option("--draws", arguments->draws.share, "The share of each experiment's random draws to make")
      .value_name("SHARE")
      .within(0.0001, 100);
  command.option("--threads", arguments->draws.threads, "Threads to use; the results do not depend on it")
      .within(1, 1024);
  command.action([arguments] { arguments->lists ? list_experiments() : run_experiments(*arguments); });
}

}  // namespace crowdcal
