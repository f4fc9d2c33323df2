#include "server/cli/remote.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "proto/export.hpp"
#include "server/server.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kCellsInRequest = 100'000;

// Tokens are not flags, since anybody on the machine can read a command line.
std::string find_token(const Remote& remote) {
  for (const char* variable : {"CROWDCAL_TOKEN", "CROWDCAL_ADMIN_TOKEN"}) {
    const char* token = std::getenv(variable);
    if (token != nullptr && !trimmed(token).empty()) return std::string(trimmed(token));
  }
  // The token of a server on this machine must not go to another.
  if (!is_loopback(remote.server)) throw std::runtime_error("set CROWDCAL_TOKEN to a token of " + remote.server);
  const std::filesystem::path file =
      (remote.data.empty() ? ServerOptions{}.data : std::filesystem::path(remote.data)) / "admin-token";
  std::string token;
  if (std::ifstream(file) >> token) return token;
  throw std::runtime_error(
      fmt::format("cannot read {}: pass the server's folder as --data, or set CROWDCAL_TOKEN", file.string()));
}

std::string as_csv(const Batch& batch, std::size_t first, std::size_t last) {
  ExportWriter writer(ExportFormat::kCsv, value_names_of(batch.rows), {});
  std::string text;
  writer.begin(text);
  for (std::size_t end = first; first < last; first = end) {
    while (end < last && batch.sensor[end] == batch.sensor[first]) ++end;
    writer.write(text, batch.sensor_names[batch.sensor[first]], batch.rows, first, end, {});
  }
  return text;
}

}  // namespace

Option Remote::add_to(Command command) {
  const std::string group =
      "Reaching the server (the token is CROWDCAL_TOKEN, CROWDCAL_ADMIN_TOKEN or DIR/admin-token)";
  command.option("--server", server, "Its address").value_name("URL").env("CROWDCAL_SERVER").group(group);
  command.option("--data", data, "Its folder, if it runs on this machine")
      .value_name("DIR")
      .env("CROWDCAL_DATA")
      .group(group);
  return command.option("campaign", campaign, "The campaign's name").value_name("NAME");
}

Client Remote::connect() const { return {server, find_token(*this)}; }

Receipt send_readings(Client& client, const std::string& campaign, const Batch& batch, std::size_t first,
                      std::size_t last, const std::function<void(std::size_t)>& on_sent) {
  Receipt total;
  for (std::size_t rows = kCellsInRequest / (4 + batch.rows.columns.size()); first < last;) {
    const std::size_t end = std::min(last, first + rows);
    ServerAnswer answer =
        client.send("POST", campaign_path(campaign) + "/readings?decimal=point", as_csv(batch, first, end));
    if (answer.status == 413 && end - first > 1) {
      rows = (end - first) / 2;
      continue;
    }
    Receipt receipt = read_receipt(answer.status == 422 ? answer.body : Client::body_of(std::move(answer)));
    total.accepted += receipt.accepted;
    total.rejected += receipt.rejected;
    for (RowError& error : receipt.errors) {
      error.row = first + std::clamp<std::size_t>(error.row, 2, end - first + 1) - 1;  // The header was row 1.
      total.errors.push_back(std::move(error));
    }
    total.notes = std::move(receipt.notes);
    first = end;
    if (on_sent) on_sent(total.accepted + total.rejected);
  }
  return total;
}

std::string run_and_wait(Client& client, const std::string& campaign, Progress& progress) {
  using namespace std::chrono_literals;
  const std::string runs = campaign_path(campaign) + "/runs";
  const std::int64_t number = read_run(client.call("POST", runs)).run.number;
  const auto began = std::chrono::steady_clock::now();
  for (auto pause = 10ms;; pause = std::min(2 * pause, 500ms)) {
    std::string answer = client.call("GET", fmt::format("{}/{}", runs, number));
    const RunState state = read_run(answer).run.state;
    if (state == RunState::kDone || state == RunState::kFailed) return answer;
    progress.show(
        fmt::format("run {} is {}, {} s", number, name_of(state), (std::chrono::steady_clock::now() - began) / 1s),
        kMissing);
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace crowdcal
