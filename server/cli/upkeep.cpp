#include <fmt/format.h>

#include <memory>

#include "server/cli/command.hpp"
#include "server/cli/files.hpp"
#include "server/store/backup.hpp"
#include "server/store/check.hpp"
#include "server/store/data_folder.hpp"

namespace crowdcal {
namespace {

struct UpkeepArguments {
  std::string data = "data";
  std::string file;
};

std::shared_ptr<UpkeepArguments> arguments_of(const Command& command) {
  auto arguments = std::make_shared<UpkeepArguments>();
  command.option("--data", arguments->data, "The server's data folder").value_name("DIR").env("CROWDCAL_DATA");
  return arguments;
}

void check(const std::filesystem::path& file) {
  const Findings findings = check_database(file);
  for (const std::string& fault : findings.faults) print_result(fault + "\n");
  if (!findings.faults.empty()) throw std::runtime_error(file.string() + " holds damaged data, as listed above");
  print_result(fmt::format("{} is sound. Campaigns: {}. Sensors: {}. Rows of readings: {}.\n", file.string(),
                           findings.campaigns, findings.sensors, findings.rows));
}

}  // namespace

void add_backup(Command program) {
  const Command command =
      program.subcommand("backup", "Copy the database to one file, and check it; the server may be running");
  const auto arguments = arguments_of(command);
  command.option("file", arguments->file, "The file to make").value_name("FILE").required();
  command.action([arguments] {
    back_up(database_file_in(arguments->data), arguments->file);
    check(arguments->file);
  });
}

void add_restore(Command program) {
  const Command command = program.subcommand("restore", "Make a data folder from a backup, and check it");
  const auto arguments = arguments_of(command);
  command.option("file", arguments->file, "The backup").value_name("FILE").required();
  command.action([arguments] {
    restore(arguments->file, arguments->data);
    check(database_file_in(arguments->data));
  });
}

void add_check(Command program) {
  const Command command = program.subcommand("check", "Look for damage in the database; the server may be running");
  const auto arguments = arguments_of(command);
  command.option("file", arguments->file, "A backup, or another data folder, to check instead").value_name("FILE");
  command.action([arguments] {
    const bool is_file = !arguments->file.empty() && !std::filesystem::is_directory(arguments->file);
    if (is_file) return check(arguments->file);
    check(database_file_in(arguments->file.empty() ? arguments->data : arguments->file));
  });
}

}  // namespace crowdcal
