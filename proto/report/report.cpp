#include "proto/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "proto/names.hpp"
#include "proto/report/html.hpp"
#include "proto/report/plots.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

using html::element;
using html::figure;
using Rows = std::vector<std::vector<std::string>>;

constexpr std::string_view kStyle = R"css(
body { font: 15px/1.5 system-ui, sans-serif; color: #17222d; max-width: 46rem; margin: 2rem auto; padding: 0 1rem;
  overflow-wrap: break-word }
h1 { font-size: 1.7rem; margin-bottom: 0 }
h2 { border-top: 2px solid; padding-top: .6rem; margin-top: 2rem }
h2, h3 { break-after: avoid }
.wide { overflow-x: auto; margin-top: .8rem } .wide svg { max-width: 32rem }
table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25rem .5rem; border-bottom: 1px solid #d9dfe5 }
td:first-child { min-width: 6em; overflow-wrap: anywhere } td.n { white-space: nowrap }
.n { text-align: right }
tr, svg { break-inside: avoid }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr)); gap: 1rem }
svg { width: 100%; font-size: 12px; fill: #44525f }
.name { font-weight: 600; fill: #17222d } .middle { text-anchor: middle } .end { text-anchor: end }
.raw { fill: #e69f00 } .calibrated { fill: #0072b2 } .grid { stroke: #e4e8ec } .ideal { stroke: #44525f }
.interval { stroke: #9cc7e2 } .dots { stroke: #0072b2; stroke-width: 3.5; stroke-linecap: round }
@page { margin: 18mm }
@media print { body { margin: 0; max-width: none; font-size: 10.5pt } .wide { overflow: visible } }
)css";

constexpr auto kMeanings = std::to_array<std::string_view>(
    {"A trusted instrument", "Tied to a reference through meetings, in both gain and offset",
     "Tied to a reference only through a model of the field", "Agrees with its group, which no reference anchors",
     "Too little evidence", "Stuck, indoors or erratic, and left out"});

std::string with_unit(std::string_view name, const QuantitySettings& quantity) {
  return quantity.unit.empty() ? std::string(name) : fmt::format("{} ({})", name, quantity.unit);
}

std::string summary(const Outcome& outcome, const QuantitySettings& quantity) {
  Rows rows;
  for (std::size_t status = 0; status < kMeanings.size(); ++status) {
    const auto count = std::ranges::count(outcome.calibrations, static_cast<Status>(status), &Calibration::status);
    if (count == 0) continue;
    rows.push_back({std::string(kNames<Status>[status]), std::string(kMeanings[status]), std::to_string(count)});
  }
  const std::string meeting =
      fmt::format("Sensors meet when they are within {:g} m of each other in a window of {:g} s.", quantity.distance_m,
                  quantity.window_s);
  return element("p", fmt::format("Readings: {}. Meetings: {}. Method: {}. {}", outcome.readings, outcome.rendezvous,
                                  name_of(quantity.method), meeting)) +
         html::table({"Status", "Meaning", "Sensors"}, rows, 2);
}

std::string checks(const Evidence& evidence, const QuantitySettings& quantity) {
  std::vector<ErrorCheck> made;
  std::vector<std::string> not_made;
  if (evidence.held_out) made.push_back({"Between sensors, at meetings kept from the fit", *evidence.held_out});
  for (const LeftOutReference& left_out : evidence.references_left_out) {
    if (left_out.error) {
      made.push_back({"Against " + left_out.reference + ", left out of the fit", *left_out.error});
    } else {
      not_made.push_back(left_out.reference +
                         " could not be left out: nothing else ties its neighbours to a reference.");
    }
  }
  for (ErrorCheck& check : made) check.name += fmt::format(" (n = {})", check.error.count);
  const std::string heading = element("h3", "Checks on readings that the fit did not see");
  if (made.empty()) return heading + element("p", "This run made no such check.") + html::list(not_made);
  return heading +
         element("p",
                 "Shorter is better. Noise and real differences in the air are part of both bars, so neither "
                 "reaches zero.") +
         "<div class=wide>" + error_plot(made, with_unit("Root mean square difference", quantity)) + "</div>\n" +
         html::list(not_made);
}

std::string colocations(const Evidence& evidence, const QuantitySettings& quantity) {
  Rows rows;
  for (const Colocation& pair : evidence.colocations) {
    for (const Agreement* one : {&pair.raw, &pair.calibrated}) {
      rows.push_back({pair.sensor, one == &pair.raw ? "raw" : "calibrated", std::to_string(pair.hours),
                      figure(one->slope), figure(one->intercept), figure(one->r_squared), figure(one->rmse),
                      figure(one->nrmse_percent)});
    }
  }
  if (rows.empty()) return "";
  return element("h3", "Hourly means beside a reference") +
         element("p", "These are the US EPA's performance figures. The fit has seen these hours.") +
         html::table({"Sensor", "Values", "Hours", "Slope", with_unit("Intercept", quantity), "R²",
                      with_unit("RMSE", quantity), "NRMSE (%)"},
                     rows, 2);
}

std::string calibrations(const Outcome& outcome, const QuantitySettings& quantity) {
  const auto with_interval = [](double value, double sd) {
    if (!(sd > 1e-9 + 1e-4 * std::abs(value))) return figure(value);
    const int places = static_cast<int>(std::max(0.0, 1 - std::floor(std::log10(1.96 * sd))));
    return fmt::format("{0:.{2}f} ± {1:.{2}f}", value, 1.96 * sd, places);
  };
  std::vector<PlottedValue> gains;
  std::vector<PlottedValue> offsets;
  Rows rows;
  for (const Calibration& one : outcome.calibrations) {
    const Line& line = one.latest();
    const bool is_fitted = one.status != Status::kReference && one.status < Status::kUncalibrated;
    if (is_fitted) {
      gains.push_back({line.gain, one.gain_sd});
      offsets.push_back({line.offset, one.offset_sd});
    }
    rows.push_back({one.sensor, std::string(name_of(one.status)),
                    is_fitted ? with_interval(line.gain, one.gain_sd) : "",
                    is_fitted ? with_interval(line.offset, one.offset_sd) : "", std::to_string(one.rendezvous)});
  }
  const std::string offset = with_unit("Offset", quantity);
  std::string out = element("h3", "Calibrations") +
                    element("p", "Each sensor reads offset + gain × the true value. Intervals are 95%.");
  if (!gains.empty()) {
    out += "<div class=pair>" + estimate_plot(std::move(gains), 1, "Gain (raw ÷ true)") +
           estimate_plot(std::move(offsets), 0, offset) + "</div>\n";
  }
  return out + html::table({"Sensor", "Status", "Gain", offset, "Meetings"}, rows, 2);
}

std::string remarks(std::string_view heading, const std::vector<std::string>& lines) {
  return lines.empty() ? "" : element("h3", heading) + html::list(lines);
}

}  // namespace

std::string report_html(std::string_view title, std::int64_t computed_at_ms, std::span<const Outcome> outcomes,
                        std::span<const QuantitySettings> quantities) {
  std::string out = fmt::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
      "<meta http-equiv=Content-Security-Policy content=\"{}\">\n{}<style>{}</style>\n{}{}",
      kReportPolicy, element("title", title), kStyle, element("h1", title),
      element("p", fmt::format("Computed by crowdcal on {}.", format_time(computed_at_ms).substr(0, 10))));
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    const Outcome& outcome = outcomes[index];
    const QuantitySettings& quantity = quantities[index];
    out += element("h2", with_unit(quantity.name, quantity));
    if (!outcome.failure.empty()) {
      out += element("p", "It could not be calibrated. " + outcome.failure);
      continue;
    }
    out += summary(outcome, quantity) + checks(outcome.evidence, quantity) + remarks("Warnings", outcome.warnings) +
           remarks("Choices that the run made", outcome.notes) + colocations(outcome.evidence, quantity) +
           calibrations(outcome, quantity);
  }
  return out + "</html>\n";
}

}  // namespace crowdcal
