#include <fmt/format.h>

#include <algorithm>

#include "proto/settings.hpp"
#include "server/cli/files.hpp"
#include "server/cli/reading_files.hpp"
#include "server/cli/remote.hpp"

namespace crowdcal {
namespace {

struct ImportArguments {
  Remote remote;
  ReadingFiles files;
  bool dry_run = false;
};

// Only the admin may read them. Without them, the server still applies the aliases of values.
Settings settings_of(Client& client, const Remote& remote) {
  ServerAnswer answer = client.send("GET", remote.path());
  return answer.status == 403 ? Settings{}
                              : or_stop(decode_settings(Client::body_of(std::move(answer))), "the campaign's settings");
}

std::string describe_row(const Batch& batch, std::size_t row) {
  const Series& rows = batch.rows;
  std::string text = fmt::format("{}  {}", batch.sensor_names[batch.sensor[row]], format_time(rows.time_ms[row]));
  if (!std::isnan(rows.lat[row])) text += fmt::format("  lat={} lon={}", rows.lat[row], rows.lon[row]);
  for (const Column& column : rows.columns) {
    if (!std::isnan(column.values[row])) text += fmt::format("  {}={}", column.name, column.values[row]);
  }
  return printable(text);
}

// How many rows the server took.
std::size_t send(Client& client, const Remote& remote, const std::string& path, const Batch& batch) {
  Progress progress;
  std::size_t answered = 0;
  const auto on_sent = [&](std::size_t rows) {
    answered = rows;
    progress.show("sending " + path, static_cast<double>(rows) / static_cast<double>(batch.rows.size()));
  };
  try {
    const Receipt receipt = send_readings(client, remote.campaign, batch, 0, batch.rows.size(), on_sent);
    for (const std::string& note : receipt.notes) tell(fmt::format("{}: {}", path, note));
    if (!receipt.errors.empty()) {
      warn(fmt::format("{}: the server rejected {}, starting with {}: {}", path, counted(receipt.rejected, "row"),
                       describe_row(batch, receipt.errors[0].row - 1), receipt.errors[0].message));
    }
    return receipt.accepted;
  } catch (const std::runtime_error&) {
    if (answered > 0)
      tell(fmt::format("{}: {} had been sent. Importing it again does no harm.", path, counted(answered, "row")));
    throw;
  }
}

void import_file(Client& client, const ImportArguments& arguments, const Settings& settings, const std::string& path) {
  const Decoded decoded = arguments.files.read(path, settings, all_cores());
  const Batch& batch = decoded.batch;
  const auto is_read = [&](const QuantitySettings& quantity) { return batch.rows.find(quantity.name) != nullptr; };
  if (decoded.accepted() > 0 && !settings.quantities.empty() && std::ranges::none_of(settings.quantities, is_read)) {
    warn(fmt::format("{}: no value is one of the campaign's quantities; name one with --column {}=COLUMN", path,
                     settings.quantities[0].name));
  }
  const std::size_t accepted = arguments.dry_run ? decoded.accepted() : send(client, arguments.remote, path, batch);
  print_result(fmt::format("{}: {} {} of {}, {} rejected\n", printable(path),
                           arguments.dry_run ? "would import" : "imported", counted(accepted, "row"),
                           counted(batch.sensor_names.size(), "sensor"),
                           fmt::group_digits(decoded.accepted() + decoded.rejected() - accepted)));
  if (decoded.accepted() == 0) return;
  if (accepted == 0) throw std::runtime_error(path + ": the server took no row");
  print_result(
      fmt::format("  first  {}\n  last   {}\n", describe_row(batch, 0), describe_row(batch, decoded.accepted() - 1)));
}

void import_files(const ImportArguments& arguments) {
  Client client = arguments.remote.connect();
  const Settings settings = settings_of(client, arguments.remote);
  for (const std::string& path : arguments.files.paths()) import_file(client, arguments, settings, path);
}

}  // namespace

void add_import(Command program) {
  const auto arguments = std::make_shared<ImportArguments>();
  const Command command = program.subcommand("import", "Send files of readings to a server");
  command.flag("--dry-run", arguments->dry_run, "Show how the files would be read, and store nothing");
  arguments->remote.add_to(command).required();
  arguments->files.add_to(command);
  command.action([arguments] { import_files(*arguments); });
}

}  // namespace crowdcal
