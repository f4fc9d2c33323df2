#include "core/calibrate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "proto/export.hpp"
#include "proto/names.hpp"
#include "proto/outcomes.hpp"
#include "proto/readings/merge.hpp"
#include "proto/report/report.hpp"
#include "proto/roster.hpp"
#include "proto/settings.hpp"
#include "server/cli/calibrated_file.hpp"
#include "server/cli/field_files.hpp"
#include "server/cli/outcome_text.hpp"
#include "server/cli/reading_files.hpp"
#include "server/cli/terminal.hpp"
#include "server/heap.hpp"

namespace crowdcal {
namespace {

struct CalibrateArguments {
  ReadingFiles files;
  std::string settings;
  std::vector<std::string> references;
  std::string roster;
  std::vector<std::string> quantities;
  std::optional<double> distance_m;
  std::optional<double> window_s;
  std::string method;
  std::string dictionary;
  std::string calibrated;
  std::string field;
  std::string report;
  std::string format = "table";
  unsigned threads = all_cores();
};

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t kListed = 12;
  std::vector<std::string> listed;
  for (std::size_t index = 0; index < std::min(names.size(), kListed); ++index)
    listed.push_back(in_quotes(names[index]));
  return names.empty() ? "none"
                       : fmt::format("{}{}", fmt::join(listed, ", "), names.size() > kListed ? " and more" : "");
}

// The file's settings, narrowed to the quantities asked for. One that it lacks has the defaults.
Settings read_settings(const CalibrateArguments& arguments) {
  Settings settings;
  if (!arguments.settings.empty())
    settings = or_stop(decode_settings(InputFile(arguments.settings).text()), arguments.settings);
  if (arguments.quantities.empty()) return settings;
  std::vector<QuantitySettings> chosen;
  const auto name_key = [](const QuantitySettings& quantity) { return folded(quantity.name); };
  for (const std::string& name : arguments.quantities) {
    if (std::ranges::count(chosen, folded(name), name_key) > 0) continue;
    const auto found = std::ranges::find(settings.quantities, folded(name), name_key);
    chosen.push_back(found == settings.quantities.end() ? QuantitySettings{.name = name} : *found);
  }
  // The others keep their aliases, since one may be a covariate.
  for (const QuantitySettings& quantity : settings.quantities) {
    std::ranges::copy(quantity.aliases, std::back_inserter(settings.aliases[quantity.name]));
  }
  settings.quantities = std::move(chosen);
  return settings;
}

// One file's "PM25" is another's "pm25", even without settings that know the name.
void match_spellings(Series& rows, const Series& earlier) {
  for (Column& column : rows.columns) {
    for (const Column& other : earlier.columns) {
      if (folded(other.name) == folded(column.name) && rows.find(other.name) == nullptr) column.name = other.name;
    }
  }
}

// With the sensors in the order of their names, so that the order of rows does not show in the results.
Decoded read_readings(const CalibrateArguments& arguments, const Settings& settings, Progress& progress) {
  DecodedParts files;
  const std::vector<std::string>& paths = arguments.files.paths();
  for (std::size_t index = 0; index < paths.size(); ++index) {
    progress.show("reading " + paths[index], static_cast<double>(index) / static_cast<double>(paths.size()));
    Decoded more = arguments.files.read(paths[index], settings, arguments.threads);
    match_spellings(more.batch.rows, files.so_far().batch.rows);
    files.add(std::move(more));
  }
  Decoded all = std::move(files).finish();
  if (all.accepted() == 0) throw std::runtime_error("there are no readings in " + some_of(paths));

  Batch& batch = all.batch;
  const std::vector<std::string> as_read = batch.sensor_names;
  std::ranges::sort(batch.sensor_names);
  std::vector<std::uint32_t> places;
  places.reserve(as_read.size());
  for (const std::string& name : as_read)
    places.push_back(std::ranges::lower_bound(batch.sensor_names, name) - batch.sensor_names.begin());
  for (std::uint32_t& sensor : batch.sensor) sensor = places[sensor];
  return all;
}

std::vector<QuantitySettings> choose_quantities(const CalibrateArguments& arguments, const Settings& settings,
                                                const Series& rows) {
  const std::vector<std::string> columns = value_names_of(rows);
  std::vector<QuantitySettings> quantities = settings.quantities;
  if (quantities.empty()) {
    if (columns.empty()) throw std::runtime_error("the readings have no column of numbers to calibrate");
    for (const std::string& name : columns) quantities.push_back({.name = name});
    tell(fmt::format("Calibrating each column of numbers: {}. Choose with --quantity.", some_of(columns)));
  }

  const auto is_read = [&](const QuantitySettings& quantity) { return rows.find(quantity.name) != nullptr; };
  for (QuantitySettings& quantity : quantities) {
    if (!is_read(quantity)) {
      const std::string message =
          fmt::format("no reading has a value named {}; the names are {}", in_quotes(quantity.name), some_of(columns));
      if (!arguments.quantities.empty() || std::ranges::none_of(quantities, is_read)) throw std::runtime_error(message);
      warn(message);
    }
    quantity.distance_m = arguments.distance_m.value_or(quantity.distance_m);
    quantity.window_s = arguments.window_s.value_or(quantity.window_s);
    quantity.method = named<Method>(arguments.method).value_or(quantity.method);
  }
  if (settings.quantities.empty() || arguments.settings.empty()) {
    tell(fmt::format("Sensors meet within {:g} m (--distance) and {:g} s (--window); the method is {} (--method).",
                     quantities[0].distance_m, quantities[0].window_s, name_of(quantities[0].method)));
  }
  std::erase_if(quantities, std::not_fn(is_read));
  return quantities;
}

// One for each of the sorted names.
std::vector<Sensor> describe_sensors(const CalibrateArguments& arguments, const std::vector<std::string>& names) {
  std::vector<Sensor> sensors;
  sensors.reserve(names.size());
  for (const std::string& name : names) sensors.push_back({.name = name});
  const auto find = [&](const std::string& name) {
    const auto found = std::ranges::lower_bound(sensors, name, {}, &Sensor::name);
    return found == sensors.end() || found->name != name ? nullptr : &*found;
  };

  if (!arguments.roster.empty()) {
    const Roster roster = or_stop(decode_roster(InputFile(arguments.roster).text()), arguments.roster);
    for (const std::string& note : roster.notes) tell(arguments.roster + ": " + note);
    std::vector<std::string> silent;
    for (const RosterEntry& entry : roster.entries) {
      if (entry.new_hardware && !entry.from_ms) {
        throw std::runtime_error(
            fmt::format("{}: the event of {} needs its date, in `from`", arguments.roster, in_quotes(entry.sensor)));
      }
      if (Sensor* sensor = find(entry.sensor)) {
        apply_entry(entry, wall_clock_ms(), *sensor);
      } else if (silent.empty() || silent.back() != entry.sensor) {
        silent.push_back(entry.sensor);
      }
    }
    if (!silent.empty()) warn(fmt::format("{}: there are no readings from {}", arguments.roster, some_of(silent)));
  }
  for (const std::string& name : arguments.references) {
    Sensor* sensor = find(name);
    if (sensor == nullptr) {
      throw std::runtime_error(
          fmt::format("--reference {} matches no sensor; the sensors are {}", in_quotes(name), some_of(names)));
    }
    sensor->role = Role::kReference;
    sensor->role_quantities.clear();
  }
  if (std::ranges::count(sensors, Role::kReference, &Sensor::role) == 0) {
    warn("no sensor is a reference, so the sensors can only be made to agree; name one with --reference or --sensors");
  }
  return sensors;
}

// A misspelt quantity would silently leave a reference acting as an ordinary sensor.
void match_roles(std::vector<Sensor>& sensors, const Series& rows) {
  for (Sensor& sensor : sensors) {
    std::vector<std::string> unread;
    for (std::string& name : sensor.role_quantities) {
      if (rows.find(name) != nullptr) continue;
      const auto column =
          std::ranges::find(rows.columns, folded(name), [](const Column& one) { return folded(one.name); });
      if (column == rows.columns.end()) {
        unread.push_back(name);
      } else {
        name = column->name;
      }
    }
    if (unread.empty()) continue;
    const std::string message =
        fmt::format("the role of {} names {}, which no reading has", in_quotes(sensor.name), some_of(unread));
    if (unread.size() == sensor.role_quantities.size()) throw std::runtime_error(message);
    warn(message);
  }
}

void print_outcomes(const std::string& format, const std::vector<Outcome>& outcomes,
                    const std::vector<QuantitySettings>& quantities) {
  if (format == "json") print_result(encode_outcomes_json(outcomes, quantities, wall_clock_ms()));
  if (format == "csv") print_result(encode_outcomes_csv(outcomes));
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    const Outcome& outcome = outcomes[index];
    if (format == "table" && outcome.failure.empty()) {
      print_result(std::string(index == 0 ? 0 : 1, '\n') + calibration_table(outcome, quantities[index]) +
                   evidence_text(outcome, quantities[index]));
    }
    tell_remarks(outcome);
  }
}

void refuse_to_overwrite(const CalibrateArguments& arguments) {
  std::vector<std::string> inputs = arguments.files.paths();
  inputs.insert(inputs.end(), {arguments.settings, arguments.roster, arguments.dictionary});
  std::set<std::filesystem::path> outputs;
  for (const std::string& output : {arguments.calibrated, arguments.field, arguments.report}) {
    if (output.empty()) continue;
    for (const std::string& input : inputs) {
      std::error_code absent;
      if (std::filesystem::equivalent(input, output, absent))
        throw std::runtime_error(output + " is an input; write to another file");
    }
    if (!outputs.insert(std::filesystem::proximate(output)).second)
      throw std::runtime_error("--report, --field and --calibrated need a file each");
  }
}

void run(const CalibrateArguments& arguments) {
  keep_freed_memory();
  refuse_to_overwrite(arguments);
  std::optional<OutputFile> calibrated;
  if (!arguments.calibrated.empty()) calibrated.emplace(arguments.calibrated);
  std::optional<FieldFile> field;
  if (!arguments.field.empty()) field.emplace(arguments.field);
  std::optional<OutputFile> report;
  if (!arguments.report.empty()) report.emplace(arguments.report);
  const Settings settings = read_settings(arguments);
  std::optional<Progress> progress(std::in_place);
  Decoded readings = read_readings(arguments, settings, *progress);
  std::vector<QuantitySettings> quantities = choose_quantities(arguments, settings, readings.batch.rows);
  if (!arguments.dictionary.empty()) load_dictionary(arguments.dictionary, field.has_value(), quantities);
  std::vector<Sensor> sensors = describe_sensors(arguments, readings.batch.sensor_names);
  match_roles(sensors, readings.batch.rows);
  const MemorySource source(readings.batch);
  if (!calibrated) readings = {};

  std::vector<Outcome> outcomes;
  std::vector<std::string> failures;
  for (const QuantitySettings& quantity : quantities) {
    const auto show = [&](std::string_view stage, double share) {
      progress->show(fmt::format("{}: {}", quantity.name, stage), share);
    };
    outcomes.push_back(calibrate(source, sensors, quantity, {.threads = arguments.threads, .progress = show}));
    if (!outcomes.back().failure.empty()) failures.push_back(printable(quantity.name + ": " + outcomes.back().failure));
  }
  if (calibrated && failures.empty()) {
    progress->show("writing " + arguments.calibrated, kMissing);
    write_calibrated(*calibrated, std::move(readings), quantities, outcomes, arguments.threads);
  }
  if (field && failures.empty()) {
    progress->show("writing " + arguments.field, kMissing);
    field->write(source, sensors, quantities, outcomes);
  }
  if (report) {
    report->write(report_html("Calibration report", wall_clock_ms(), outcomes, quantities));
    report->finish();
  }
  progress.reset();
  // Standard output holds one thing.
  const bool prints = arguments.calibrated != "-" && arguments.field != "-" && arguments.report != "-" &&
                      failures.size() < outcomes.size();
  print_outcomes(prints ? arguments.format : "", outcomes, quantities);
  if (!failures.empty()) throw std::runtime_error(fmt::format("{}", fmt::join(failures, "\n")));
}

}  // namespace

void add_calibrate(Command program) {
  const auto arguments = std::make_shared<CalibrateArguments>();
  const Command command =
      program.subcommand("calibrate", "Calibrate the sensors in files of readings, without a server");
  command.option("--settings", arguments->settings, "A campaign's settings").value_name("FILE.json");
  command.option("--reference", arguments->references, "A trusted instrument").value_name("SENSOR");
  command.option("--sensors", arguments->roster, "A roster: roles, models, positions, swaps").value_name("ROSTER.csv");
  command.option("--quantity", arguments->quantities, "What to calibrate (default: all)").value_name("NAME");
  command.option("--distance", arguments->distance_m, "How near two sensors must be to meet (default 150)")
      .value_name("METRES")
      .within(0.01, 2e7);
  command.option("--window", arguments->window_s, "How near in time (default 300)")
      .value_name("SECONDS")
      .within(0.001, 3.16e7);
  command.option("--method", arguments->method, "The method (default auto)")
      .one_of({kNames<Method>.begin(), kNames<Method>.end()});
  command.option("--dictionary", arguments->dictionary, "Patterns of the field: lat, lon and a column for each")
      .value_name("FILE.csv");
  command.option("--calibrated", arguments->calibrated, "Write every row with its corrected values")
      .value_name("OUT.csv");
  command.option("--field", arguments->field, "Write the sensed field of each scene, as CSV or GeoJSON")
      .value_name("OUT.csv|OUT.geojson");
  command.option("--report", arguments->report, "Write a printable page of checks and plots").value_name("OUT.html");
  command.option("--format", arguments->format, "The form of the results").one_of({"table", "json", "csv"});
  command.option("--threads", arguments->threads, "Threads to use; the results do not depend on it").within(1, 1024);
  arguments->files.add_to(command);
  command.action([arguments] { run(*arguments); });
}

}  // namespace crowdcal
