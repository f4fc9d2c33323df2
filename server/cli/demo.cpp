#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "core/simulation/city.hpp"
#include "proto/settings.hpp"
#include "server/cli/files.hpp"
#include "server/cli/outcome_text.hpp"
#include "server/cli/remote.hpp"
#include "server/log.hpp"
#include "server/process.hpp"
#include "server/server.hpp"

namespace crowdcal {
namespace {

const std::string kCampaign = "demo";

struct Arguments {
  std::string listen;
  int bikes = 100;
  int days = 7;
  std::size_t seed = 1;
  bool once = false;
};

class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "crowdcal-demo-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::unique_ptr<Server> start_server(const std::string& folder, const std::string& listen) {
  ServerOptions options{.data = folder};
  if (!listen.empty()) options.listen = listen;
  try {
    return std::make_unique<Server>(options);
  } catch (const std::exception&) {
    // A real server may have the usual port.
    if (!listen.empty()) throw;
    return start_server(folder, "127.0.0.1:0");
  }
}

City simulate(const Arguments& arguments) {
  return simulate_city({.seed = arguments.seed,
                        .bikes = arguments.bikes,
                        .days = arguments.days,
                        .start_ms = (day_of(wall_clock_ms()) - arguments.days) * kDayMs,
                        .spike_share = 0.002,
                        .faulty = arguments.bikes / 30,
                        .drifting = arguments.bikes / 20,
                        .humid = true});
}

// Each sensor is enrolled, and posts its own readings with its own token.
std::vector<SensorSecret> take_part(const City& city, Client& admin, Progress& progress) {
  std::string roster = "sensor,role,model\n";
  for (const Sensor& sensor : city.sensors) {
    roster += fmt::format("{},{},{}\n", sensor.name, name_of(sensor.role),
                          sensor.history.empty() ? "" : sensor.history[0].model);
  }
  admin.call("PUT", campaign_path(kCampaign), encode_settings({.quantities = {city.settings}}));
  std::vector<SensorSecret> secrets =
      read_enrolment(admin.call("POST", campaign_path(kCampaign) + "/sensors", roster)).sensors;

  const Batch& batch = city.readings;
  for (const SensorSecret& secret : secrets) {
    const std::uint32_t sensor = std::ranges::find(batch.sensor_names, secret.sensor) - batch.sensor_names.begin();
    const auto rows = std::ranges::equal_range(batch.sensor, sensor);
    Client phone(admin.server(), secret.secret);
    send_readings(phone, kCampaign, batch, rows.begin() - batch.sensor.begin(), rows.end() - batch.sensor.begin());
    progress.show("posting readings", (sensor + 1.0) / static_cast<double>(secrets.size()));
  }
  return secrets;
}

// The server's corrected value for each of the city's readings.
std::vector<double> fetch_corrected(const City& city, Client& admin) {
  const DecodeOptions options{.now_ms = wall_clock_ms(), .limits = DecodeLimits::generous()};
  const CsvOptions csv{.columns = {{"corrected", city.settings.name + "_calibrated"}}};
  const Batch exported =
      or_stop(decode_csv(admin.call("GET", campaign_path(kCampaign) + "/readings"), options, csv)).batch;
  const std::vector<Series> by_sensor = split_by_sensor(exported);

  const Batch& sent = city.readings;
  std::vector<double> corrected(sent.rows.size(), kMissing);
  for (std::size_t index = 0; index < by_sensor.size(); ++index) {
    const Series& series = by_sensor[index];
    const Column* values = series.find("corrected");
    const std::uint32_t sensor =
        std::ranges::find(sent.sensor_names, exported.sensor_names[index]) - sent.sensor_names.begin();
    std::size_t row = std::ranges::lower_bound(sent.sensor, sensor) - sent.sensor.begin();
    for (; values != nullptr && row < corrected.size() && sent.sensor[row] == sensor; ++row) {
      corrected[row] =
          values->values.at(std::ranges::lower_bound(series.time_ms, sent.rows.time_ms[row]) - series.time_ms.begin());
    }
  }
  return corrected;
}

std::string results_text(const City& city, const Outcome& outcome, Client& admin) {
  std::vector<Status> statuses;
  for (const SensorLine& line : read_sensors(admin.call("GET", campaign_path(kCampaign) + "/sensors"))) {
    statuses.push_back(line.statuses.at(0).status);
  }
  return fmt::format(
      "The server found {} among {}.\nSensors: {}.\n\n"
      "The typical bike's error against the simulated truth, as a share of the mean level:\n"
      "  before calibration  {:5.1f}%\n"
      "  after calibration   {:5.1f}%\n\n",
      counted(outcome.rendezvous, "rendezvous"), counted(outcome.readings, "reading"), status_counts(statuses),
      100 * median_error(city, city.readings.rows.find(city.settings.name)->values),
      100 * median_error(city, fetch_corrected(city, admin)));
}

std::string things_to_try(const Server& server, const SensorSecret& bike, const std::string& folder) {
  return fmt::format(
      "Serving at {0}\n\n"
      "Fetch a bike's calibration, as its phone would:\n"
      "  curl -H 'Authorization: Bearer {2}' {0}{1}/sensors/{3}/calibration\n"
      "Post a reading:\n"
      "  curl -H 'Authorization: Bearer {2}' {0}{1}/readings -d '{{\"time\": \"{4}\", \"lat\": 50.95, \"lon\": 1.86, "
      "\"pm25\": 21.4}}'\n"
      "See every sensor, as the organiser would:\n"
      "  CROWDCAL_TOKEN={5} {6} status {7} --server {0}\n\n"
      "Ctrl-C stops the demo and deletes its data, which is in {8}\n",
      server.url(), campaign_path(kCampaign), bike.secret, bike.sensor, format_time(wall_clock_ms() / 1000 * 1000),
      server.admin_token(), program_name(), kCampaign, folder);
}

void demo(const Arguments& arguments) {
  set_log_level("warning");
  prepare_process();
  const ScratchFolder folder;
  const std::unique_ptr<Server> server = start_server(folder.path(), arguments.listen);
  const City city = simulate(arguments);
  print_result(fmt::format(
      "Simulating {} with cheap PM2.5 sensors, and {}, for {}.\n"
      "Every sensor has its own gain and offset and swells in damp air; some drift and some are broken.\n\n",
      counted(arguments.bikes, "bike"), counted(city.sensors.size() - arguments.bikes, "reference station"),
      counted(arguments.days, "day")));

  Client admin(server->url(), server->admin_token());
  std::optional<Progress> progress(std::in_place);
  const std::vector<SensorSecret> secrets = take_part(city, admin, *progress);
  const RunAnswer answer = read_run(run_and_wait(admin, kCampaign, *progress));
  progress.reset();
  if (answer.run.state != RunState::kDone) throw std::runtime_error("the run failed: " + answer.run.error);
  print_result(results_text(city, answer.outcomes.at(0), admin));
  if (arguments.once) return;

  const auto bike = std::ranges::find(secrets, city.sensors[arguments.bikes / 2].name, &SensorSecret::sensor);
  print_result(things_to_try(*server, *bike, folder.path()));
  await_stop_signal();
}

}  // namespace

void add_demo(Command program) {
  const auto arguments = std::make_shared<Arguments>();
  const Command command =
      program.subcommand("demo", "Calibrate a simulated city through the real API, and keep serving it");
  command.option("--listen", arguments->listen, "The address to listen on (default 127.0.0.1:8080, or any free port)")
      .value_name("HOST:PORT")
      .env("CROWDCAL_LISTEN");
  command.option("--bikes", arguments->bikes, "How many bikes").within(2, 2000);
  command.option("--days", arguments->days, "For how many days").within(1, 60);
  command.option("--seed", arguments->seed, "Another seed gives another city");
  command.flag("--once", arguments->once, "Stop after showing the results");
  command.action([arguments] { demo(*arguments); });
}

}  // namespace crowdcal
