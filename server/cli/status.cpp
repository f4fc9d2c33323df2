#include <fmt/format.h>

#include <algorithm>

#include "proto/text/time.hpp"
#include "server/cli/files.hpp"
#include "server/cli/outcome_text.hpp"
#include "server/cli/remote.hpp"

namespace crowdcal {
namespace {

struct StatusArguments {
  Remote remote;
  std::vector<std::string> sensors;
  std::string format = "table";
};

std::string to_the_second(std::int64_t time_ms) {
  return time_ms == kBeforeAll ? "never" : format_time(time_ms / 1000 * 1000);
}

TextTable activity_table(std::vector<TextTable::Heading> headings) {
  constexpr TextTable::Align kRight = TextTable::Align::kRight;
  headings.insert(
      headings.end(),
      {{"last contact"}, {"accepted", kRight}, {"rejected", kRight}, {"no fix", kRight}, {"last rejection"}});
  return TextTable(headings);
}

void add_row(TextTable& table, std::vector<std::string> cells, const Activity& activity) {
  const LastRejection& last = activity.last_rejection;
  const double without_fix = static_cast<double>(activity.without_fix) / static_cast<double>(activity.accepted);
  cells.insert(cells.end(), {to_the_second(activity.last_contact_ms), std::to_string(activity.accepted),
                             std::to_string(activity.rejected),
                             activity.accepted == 0 ? "" : fmt::format("{:.0f}%", 100 * without_fix)});
  if (last.time_ms != kBeforeAll) {
    cells.push_back(fmt::format("{} {}{}{}", to_the_second(last.time_ms), last.field, last.field.empty() ? "" : ": ",
                                last.message));
  }
  table.add_row(cells);
}

std::string campaigns_text(const std::vector<CampaignOverview>& campaigns) {
  if (campaigns.empty()) return "There is no campaign yet. Make one with `crowdcal create`.\n";
  TextTable table = activity_table({{"campaign"}, {"quantities"}, {"sensors", TextTable::Align::kRight}});
  for (const CampaignOverview& campaign : campaigns) {
    add_row(table,
            {campaign.name, fmt::format("{}", fmt::join(campaign.quantities, ", ")), std::to_string(campaign.sensors)},
            campaign.activity);
  }
  return table.text();
}

std::string sensors_text(const std::vector<SensorLine>& sensors) {
  if (sensors.empty()) return "There is no sensor yet.\n";
  TextTable table = activity_table({{"sensor"}, {"status"}});
  for (const SensorLine& sensor : sensors) {
    std::vector<std::string> statuses;
    statuses.reserve(sensor.statuses.size());
    for (const QuantityStatus& status : sensor.statuses) {
      statuses.push_back((sensor.statuses.size() == 1 ? "" : status.quantity + " ") +
                         std::string(name_of(status.status)));
    }
    add_row(table, {sensor.sensor, sensor.is_known ? fmt::format("{}", fmt::join(statuses, ", ")) : "unknown"},
            sensor.activity);
  }
  return table.text();
}

// The lines of the sensors asked for, with the reasons for their statuses.
std::string chosen_sensors_text(const std::vector<SensorLine>& sensors, const std::vector<std::string>& names) {
  std::vector<SensorLine> chosen;
  std::string reasons;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(sensors, name, &SensorLine::sensor);
    if (found == sensors.end())
      throw std::runtime_error(in_quotes(name) + " is not enrolled, and nothing has come in its name");
    chosen.push_back(*found);
    for (const QuantityStatus& status : found->statuses) {
      if (!status.reason.empty())
        reasons += printable(fmt::format("{}, {}: {}", name, status.quantity, status.reason)) + "\n";
    }
  }
  return sensors_text(chosen) + (reasons.empty() ? "" : "\n" + reasons);
}

void show_status(const StatusArguments& arguments) {
  const Remote& remote = arguments.remote;
  if (arguments.format == "json" && !arguments.sensors.empty())
    throw std::runtime_error("--format json lists every sensor; name none");
  Client client = remote.connect();
  const std::string body = client.call("GET", remote.campaign.empty() ? "/v1/campaigns" : remote.path() + "/sensors");
  if (arguments.format == "json") return print_result(body + "\n");
  if (remote.campaign.empty()) return print_result(campaigns_text(read_campaigns(body)));

  const std::vector<SensorLine> sensors = read_sensors(body);
  print_result(arguments.sensors.empty() ? sensors_text(sensors) : chosen_sensors_text(sensors, arguments.sensors));
  const std::vector<Run> runs = read_runs(client.call("GET", remote.path() + "/runs"));
  const auto latest = std::ranges::max_element(runs, {}, &Run::number);
  if (latest == runs.end()) return print_result("\nThere has been no run yet.\n");
  print_result(
      fmt::format("\n{}{}{}\n", describe(*latest), latest->error.empty() ? "" : " ", printable(latest->error)));
}

}  // namespace

void add_status(Command program) {
  const auto arguments = std::make_shared<StatusArguments>();
  const Command command = program.subcommand("status", "Show a server's campaigns, or one campaign's sensors");
  command.option("--format", arguments->format, "The form of the results").one_of({"table", "json"});
  arguments->remote.add_to(command);
  command.option("sensors", arguments->sensors, "Only these sensors, with the reasons for their statuses")
      .value_name("NAME");
  command.action([arguments] { show_status(*arguments); });
}

}  // namespace crowdcal
