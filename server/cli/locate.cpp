#include "core/acoustic/locate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "proto/array/arrivals.hpp"
#include "proto/array/geometry.hpp"
#include "proto/array/nanoseconds.hpp"
#include "proto/array/settings.hpp"
#include "proto/json.hpp"
#include "server/cli/command.hpp"
#include "server/cli/files.hpp"
#include "server/cli/reading_files.hpp"
#include "server/cli/terminal.hpp"

namespace crowdcal {
namespace {

struct LocateArguments {
  std::vector<std::string> paths;
  ArraySettings settings;
  std::string clocks = "shared";
  std::string method = "auto";
  std::string anchors;
  std::string format = "table";
};

std::vector<Arrival> read_arrivals(const std::vector<std::string>& paths) {
  std::vector<Arrival> arrivals;
  for (const std::string& path : paths) {
    DecodedArrivals decoded =
        or_stop(decode_arrivals(InputFile(path).text(), {.limits = DecodeLimits::generous()}), path);
    report_bad_rows(path, decoded.arrivals.size(), decoded.rejected, decoded.errors);
    std::ranges::move(decoded.arrivals, std::back_inserter(arrivals));
  }
  if (arrivals.empty()) throw std::runtime_error(paths.front() + ": there are no arrivals");
  return arrivals;
}

std::string geometry_table(const Geometry& geometry) {
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable table({{"microphone"},
                   {"x (m)", kRight},
                   {"y (m)", kRight},
                   {"z (m)", kRight},
                   {"error (m)", kRight},
                   {"clock (s)", kRight},
                   {"heard", kRight},
                   {"outliers", kRight},
                   {"reason"}});
  for (const LocatedMicrophone& microphone : geometry.microphones) {
    const auto coordinate = [&](int axis) {
      return microphone.position && axis < geometry.dimensions ? fmt::format("{:.4f}", (*microphone.position)[axis])
                                                               : "";
    };
    table.add_row({microphone.name, coordinate(0), coordinate(1), coordinate(2),
                   microphone.is_anchor ? "anchor" : rounded(microphone.error_m, 2),
                   microphone.clock_offset_ns ? format_seconds(*microphone.clock_offset_ns) : "",
                   std::to_string(microphone.heard), std::to_string(microphone.outliers), microphone.reason});
  }
  return table.text();
}

void tell_summary(const Geometry& geometry) {
  const auto placed =
      std::ranges::count_if(geometry.microphones, [](const auto& one) { return one.position.has_value(); });
  std::string summary = fmt::format("placed {} of {} in {} dimensions from {}", placed,
                                    counted(geometry.microphones.size(), "microphone"), geometry.dimensions,
                                    counted(geometry.events.size(), "event"));
  if (!std::isnan(geometry.noise_m)) {
    summary +=
        fmt::format("; {} field, noise {} m", geometry.near_field ? "near" : "far", rounded(geometry.noise_m, 2));
  }
  tell(summary);
  for (const std::string& warning : geometry.warnings) warn(warning);
}

Geometry solve(const LocateArguments& arguments) {
  ArraySettings settings = arguments.settings;
  settings.clocks = *named<Clocks>(arguments.clocks);
  settings.method = *named<ArrayMethod>(arguments.method);
  if (!arguments.anchors.empty()) {
    settings.anchors =
        or_stop(decode_anchors(InputFile(arguments.anchors).text(), settings.dimensions), arguments.anchors);
  }
  const std::vector<Arrival> arrivals = read_arrivals(arguments.paths);
  Progress progress;
  return or_stop(locate(arrivals, settings,
                        {.progress = [&](std::string_view stage, double share) { progress.show(stage, share); }}));
}

void run(const LocateArguments& arguments) {
  const Geometry geometry = solve(arguments);
  tell_summary(geometry);
  if (arguments.format == "json") return print_result(dump(geometry_json(geometry), 2) + "\n");
  print_result(arguments.format == "csv" ? geometry_csv(geometry) : geometry_table(geometry));
}

}  // namespace

void add_locate(Command program) {
  const auto arguments = std::make_shared<LocateArguments>();
  const Command command =
      program.subcommand("locate", "Locate microphones from the times at which they heard the same sounds");
  command
      .option("files", arguments->paths,
              "Arrivals as CSV or JSON with event, microphone and time; - for standard input")
      .value_name("FILE")
      .required();
  command.option("--dimensions", arguments->settings.dimensions, "2 if microphones and sounds lie in one plane")
      .within(2, 3);
  command.option("--speed", arguments->settings.speed_m_per_s, "The speed of sound").value_name("M_PER_S");
  command.option("--clocks", arguments->clocks, "free gives each microphone an unknown offset")
      .one_of({kNames<Clocks>.begin(), kNames<Clocks>.end()});
  command.option("--anchors", arguments->anchors, "Known positions: microphone, x, y, z").value_name("FILE.csv");
  command.option("--method", arguments->method, "The method")
      .one_of({kNames<ArrayMethod>.begin(), kNames<ArrayMethod>.end()});
  command.option("--format", arguments->format, "The form of the results").one_of({"table", "json", "csv"});
  command.action([arguments] { run(*arguments); });
}

}  // namespace crowdcal
