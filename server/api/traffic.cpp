#include "server/api/traffic.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "server/api/routes.hpp"
#include "server/log.hpp"

namespace crowdcal {
namespace {

std::string name_of_route(const Route* route) {
  return route == nullptr ? "other" : fmt::format("{} {}", route->method, route->path);
}

}  // namespace

void Traffic::note(const Route* route, int status, Clock::duration took) {
  const double seconds = std::chrono::duration<double>(took).count();
  if (logs_requests()) {
    log_request(
        {{"route", name_of_route(route)}, {"status", status}, {"us", static_cast<std::int64_t>(1e6 * seconds)}});
  }
  const auto tallies = tallies_.lock();
  Tally& tally = (*tallies)[route];
  ++tally.by_status[status];
  ++tally.by_duration[std::ranges::lower_bound(kBoundsS, seconds) - kBoundsS.begin()];
  tally.seconds += seconds;
}

void Traffic::append_metrics(std::string& out) {
  const std::map<const Route*, Tally> tallies = *tallies_.lock();
  append_metric_head(out, "requests_total", "counter", "Requests answered.");
  for (const auto& [route, tally] : tallies) {
    for (const auto& [status, count] : tally.by_status) {
      out += fmt::format("crowdcal_requests_total{{route=\"{}\",status=\"{}\"}} {}\n", name_of_route(route), status,
                         count);
    }
  }
  append_metric_head(out, "request_duration_seconds", "histogram",
                     "From the end of a request to the start of its answer.");
  for (const auto& [route, tally] : tallies) {
    const std::string name = name_of_route(route);
    std::uint64_t count = 0;
    for (std::size_t bucket = 0; bucket < tally.by_duration.size(); ++bucket) {
      count += tally.by_duration[bucket];
      const std::string bound = bucket < kBoundsS.size() ? fmt::to_string(kBoundsS[bucket]) : "+Inf";
      out += fmt::format("crowdcal_request_duration_seconds_bucket{{route=\"{}\",le=\"{}\"}} {}\n", name, bound, count);
    }
    out += fmt::format("crowdcal_request_duration_seconds_sum{{route=\"{}\"}} {}\n", name, tally.seconds);
    out += fmt::format("crowdcal_request_duration_seconds_count{{route=\"{}\"}} {}\n", name, count);
  }
}

void append_metric_head(std::string& out, std::string_view name, std::string_view type, std::string_view help) {
  out += fmt::format("# HELP crowdcal_{0} {1}\n# TYPE crowdcal_{0} {2}\n", name, help, type);
}

}  // namespace crowdcal
