#include <fmt/format.h>

#include <memory>

#include "server/cli/command.hpp"
#include "server/cli/files.hpp"
#include "server/store/backup.hpp"
#include "server/store/check.hpp"
#include "server/store/data_folder.hpp"
#include "server/store/discard.hpp"

namespace crowdcal {
namespace {

struct UpkeepArguments {
  std::string data = "data";
  std::string file;
  bool discard = false;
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

void discard(const std::filesystem::path& data_folder) {
  const Findings findings = discard_damaged(data_folder);
  for (const std::string& fault : findings.faults) print_result(fault + "\n");
  print_result(fmt::format("Discarded: {}. All else is sound.\n", findings.damaged.size()));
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
  command.flag("--discard", arguments->discard, "Delete what cannot be read, and nothing else; stop the server first");
  command.action([arguments] {
    const std::filesystem::path path = arguments->file.empty() ? arguments->data : arguments->file;
    const bool is_backup = !arguments->file.empty() && !std::filesystem::is_directory(path);
    if (!arguments->discard) return check(is_backup ? path : database_file_in(path));
    if (is_backup) throw std::runtime_error("--discard changes no backup; restore it into a folder first");
    discard(path);
  });
}

}  // namespace crowdcal
