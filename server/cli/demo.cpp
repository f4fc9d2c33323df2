#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <system_error>
#include <thread>

#include "core/simulation/array.hpp"
#include "core/simulation/city.hpp"
#include "proto/array/arrivals.hpp"
#include "proto/settings.hpp"
#include "server/cli/files.hpp"
#include "server/cli/outcome_text.hpp"
#include "server/cli/remote.hpp"
#include "server/log.hpp"
#include "server/process.hpp"
#include "server/server.hpp"

namespace crowdcal {
namespace {

constexpr const char* kCampaign = "demo";
constexpr const char* kArrayCampaign = "microphones";

struct DemoArguments {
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

// The city's days run on to the end of tomorrow. What lies after `now_ms` has no truth yet to be judged against.
City simulate(const DemoArguments& arguments, std::int64_t now_ms) {
  City city = simulate_city({.seed = arguments.seed,
                             .bikes = arguments.bikes,
                             .days = arguments.days + 2,
                             .start_ms = (day_of(now_ms) - arguments.days) * kDayMs,
                             .spike_share = 0.002,
                             .faulty = arguments.bikes / 30,
                             .drifting = arguments.bikes / 20,
                             .humid = true,
                             .couriers = std::min(arguments.bikes / 8, 25)});
  city.settings.unit = "µg/m³";
  for (std::size_t row = 0; row < city.ideal.size(); ++row) {
    if (city.readings.rows.time_ms[row] >= now_ms) city.ideal[row] = kMissing;
  }
  return city;
}

void send_span(Client& client, const Batch& batch, std::uint32_t sensor, TimeSpan span) {
  const auto own = std::ranges::equal_range(batch.sensor, sensor);
  const auto times = batch.rows.time_ms.begin();
  const auto row_at = [&](std::int64_t time_ms) {
    const auto sensors = batch.sensor.begin();
    return std::lower_bound(times + (own.begin() - sensors), times + (own.end() - sensors), time_ms) - times;
  };
  const std::size_t first = row_at(span.from_ms);
  if (const std::size_t last = row_at(span.to_ms); first < last) send_readings(client, kCampaign, batch, first, last);
}

// Sends each reading as its time comes, as a gateway would.
void live(const std::stop_token& stop, const City& city, Client client, std::int64_t from_ms) try {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, std::chrono::seconds(2), [&] { return stop.stop_requested(); })) {
    const TimeSpan span{from_ms, wall_clock_ms()};
    for (std::uint32_t sensor = 0; sensor < city.sensors.size(); ++sensor)
      send_span(client, city.readings, sensor, span);
    from_ms = span.to_ms;
  }
} catch (const std::exception& error) {
  log_error(fmt::format("the simulated city has stopped: {}", error.what()));
}

// Eight phones in a room, which hear some distant claps.
void add_array(Client& admin, std::uint64_t seed) {
  const ArrayScene scene = simulate_array(
      {.microphones = 8, .events = 30, .reach_m = {3, 2, 1}, .missing = 0.15, .noise_m = 0.01, .seed = seed});
  std::string arrivals(kArrivalsHeader);
  for (const Arrival& arrival : scene.arrivals) append_arrival(arrivals, arrival);
  const std::string path = campaign_path(kArrayCampaign);
  admin.call("PUT", path, encode_settings({.array = ArraySettings{.dimensions = 2}}));
  admin.call("POST", path + "/arrivals", arrivals);
  admin.call("POST", path + "/runs");
}

// Each sensor is enrolled, and posts its past readings with its own token.
std::vector<SensorSecret> take_part(const City& city, std::int64_t now_ms, Client& admin, Progress& progress) {
  std::string roster = "sensor,role,model\n";
  for (const Sensor& sensor : city.sensors) {
    roster += fmt::format("{},{},{}\n", sensor.name, name_of(sensor.role),
                          sensor.history.empty() ? "" : sensor.history[0].model);
  }
  admin.call("PUT", campaign_path(kCampaign), encode_settings({.every_s = 120, .quantities = {city.settings}}));
  std::vector<SensorSecret> secrets =
      read_enrolment(admin.call("POST", campaign_path(kCampaign) + "/sensors", roster)).sensors;

  const Batch& batch = city.readings;
  for (const SensorSecret& secret : secrets) {
    const std::uint32_t sensor = std::ranges::find(batch.sensor_names, secret.sensor) - batch.sensor_names.begin();
    Client phone(admin.server(), secret.secret);
    send_span(phone, batch, sensor, {.to_ms = now_ms});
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
      if (std::isnan(city.ideal[row])) continue;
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
      "Serving at {0}. Open these in a browser:\n"
      "  The organiser  {0}/#token={5}&campaign={7}\n"
      "  A volunteer    {0}/volunteer#campaign={7}&sensor={3}&token={2}\n"
      "  The public     {0}/public?campaign={7}\n"
      "  Microphones    {0}/#token={5}&campaign={9}\n\n"
      "Fetch a bike's calibration, as its phone would:\n"
      "  curl -H 'Authorization: Bearer {2}' {0}{1}/sensors/{3}/calibration\n"
      "Post a reading:\n"
      "  curl -H 'Authorization: Bearer {2}' {0}{1}/readings -d '{{\"time\": \"{4}\", \"lat\": 50.95, \"lon\": 1.86, "
      "\"pm25\": 21.4}}'\n"
      "See every sensor, as the organiser would:\n"
      "  CROWDCAL_TOKEN={5} {6} status {7} --server {0}\n\n"
      "Ctrl-C stops the demo and deletes its data, which is in {8}\n",
      server.url(), campaign_path(kCampaign), bike.secret, bike.sensor, format_time(wall_clock_ms() / 1000 * 1000),
      server.admin_token(), program_name(), kCampaign, folder, kArrayCampaign);
}

void demo(const DemoArguments& arguments) {
  set_log_level("warning");
  prepare_process();
  const ScratchFolder folder;
  const std::unique_ptr<Server> server = start_server(folder.path(), arguments.listen);
  const std::int64_t now_ms = wall_clock_ms();
  const City city = simulate(arguments, now_ms);
  print_result(fmt::format(
      "Simulating {} with cheap PM2.5 sensors, and {}, for {}.\n"
      "Every sensor has its own gain and offset and swells in damp air; some drift and some are broken.\n\n",
      counted(arguments.bikes, "bike"), counted(city.sensors.size() - arguments.bikes, "reference station"),
      counted(arguments.days, "day")));

  Client admin(server->url(), server->admin_token());
  std::optional<Progress> progress(std::in_place);
  const std::vector<SensorSecret> secrets = take_part(city, now_ms, admin, *progress);
  const RunAnswer answer = read_run(run_and_wait(admin, kCampaign, *progress));
  progress.reset();
  if (answer.run.state != RunState::kDone) throw std::runtime_error("the run failed: " + answer.run.error);
  print_result(results_text(city, answer.outcomes.at(0), admin));
  if (arguments.once) return;

  add_array(admin, arguments.seed);
  admin.call("PUT", campaign_path(kCampaign) + "/publication", R"({"delay_s": 3600})");
  const std::jthread life(live, std::cref(city), Client(server->url(), server->admin_token()), now_ms);
  const auto bike = std::ranges::find(secrets, city.sensors[arguments.bikes / 2].name, &SensorSecret::sensor);
  print_result(things_to_try(*server, *bike, folder.path()));
  await_stop_signal();
}

}  // namespace

void add_demo(Command program) {
  const auto arguments = std::make_shared<DemoArguments>();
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
