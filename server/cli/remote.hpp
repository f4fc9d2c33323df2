#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "core/data/readings.hpp"
#include "proto/answers.hpp"
#include "server/cli/client.hpp"
#include "server/cli/command.hpp"
#include "server/cli/terminal.hpp"

namespace crowdcal {

// What every command against a running server is told.
struct Remote {
  std::string server = kDefaultServer;
  std::string data;
  std::string campaign;

  // Adds --server and --data, and the campaign as the first positional argument.
  Option add_to(Command command);
  Client connect() const;
  std::string path() const { return campaign_path(campaign); }
};

// Sends rows [first, last) in as many requests as it takes. The errors' rows count from 1 within the batch.
// `on_sent` hears how many rows have been answered so far.
Receipt send_readings(Client& client, const std::string& campaign, const Batch& batch, std::size_t first,
                      std::size_t last, const std::function<void(std::size_t)>& on_sent = {});

// Asks for a run and waits for its end. It returns the server's last answer.
std::string run_and_wait(Client& client, const std::string& campaign, Progress& progress);

}  // namespace crowdcal
