#include "server/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "server/api/api.hpp"
#include "server/api/pages.hpp"
#include "server/http/listener.hpp"
#include "server/jobs/publisher.hpp"
#include "server/jobs/scheduler.hpp"

namespace crowdcal {
namespace {

// Two, so that one large campaign does not hold up all the others.
constexpr unsigned kRunsAtOnce = 2;

struct Address {
  explicit Address(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    const std::string_view digits = text.substr(colon + 1);
    const std::int64_t number = number_in(digits);
    if (colon == 0 || colon == std::string_view::npos || number > 65535 || (number <= 0 && digits != "0")) {
      throw std::runtime_error(in_quotes(text) + " is not HOST:PORT, as in 127.0.0.1:8080, 0.0.0.0:8080 or [::]:8080");
    }
    host = text.substr(0, colon);
    port = static_cast<std::uint16_t>(number);
  }

  std::string bare_host() const { return host.starts_with('[') ? host.substr(1, host.size() - 2) : host; }

  std::string host;
  std::uint16_t port = 0;
};

unsigned cores() { return std::max(1U, std::thread::hardware_concurrency()); }

}  // namespace

// In the order in which they start. They stop in the reverse.
struct Server::Parts {
  explicit Parts(const ServerOptions& options)
      : address(options.listen),
        pages({options.base_map, options.base_map_credit}),
        store(options.data, options.store),
        admin_token(options.admin_token.empty() ? store.folder().admin_token() : options.admin_token),
        housekeeper(store, checkpoints, options.merge),
        publisher(store),
        scheduler(
            store,
            [this, calibrator = options.calibrator](Campaign& campaign, const RunOptions& run) {
              return calibrate_campaign(store, campaign, calibrator, checkpoints, run);
            },
            kRunsAtOnce, options.threads > 0 ? options.threads : cores()),
        workers(std::max(4U, cores())),
        api(store, scheduler, pages, workers, {admin_token, options.metrics_token}, options.waiting_requests),
        listener(address.bare_host(), address.port, options.http, api, workers) {}

  Address address;
  Pages pages;
  Store store;
  std::string admin_token;
  Checkpoints checkpoints;
  Housekeeper housekeeper;
  Publisher publisher;
  Scheduler scheduler;
  http::Workers workers;
  Api api;
  http::Listener listener;
};

Server::Server(const ServerOptions& options) : parts_(std::make_unique<Parts>(options)) {}
Server::~Server() = default;

std::uint16_t Server::port() const { return parts_->listener.port(); }
std::string Server::url() const { return fmt::format("http://{}:{}", parts_->address.host, port()); }
const std::string& Server::admin_token() const { return parts_->admin_token; }
Store& Server::store() { return parts_->store; }

}  // namespace crowdcal
