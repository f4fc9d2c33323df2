#include "server/api/routes.hpp"

#include <array>

#include "server/api/handlers.hpp"
#include "server/api/pages.hpp"

namespace crowdcal {
namespace {

constexpr Callers kWriters = kSensor | kGateway | kAdmin;

constexpr Route quick(Route route) {
  route.is_quick = true;
  return route;
}

constexpr Route for_any_name(Route route) {
  route.may_name_new_campaign = true;
  return route;
}

constexpr Route with_token_in(std::string_view parameter, Route route) {
  route.token_parameter = parameter;
  return route;
}

constexpr Route influx(Dialect dialect, std::string_view campaign_parameter, Route route) {
  route.dialect = dialect;
  route.campaign_parameter = campaign_parameter;
  return quick(with_token_in("p", route));
}

constexpr auto kRoutes = std::to_array<Route>({
    quick({"GET", "/health", kAnybody, get_health}),
    quick({"GET", "/ready", kAnybody, get_ready}),
    {.method = "GET", .path = "/metrics", .callers = kAdmin, .handle = get_metrics, .takes_metrics_token = true},
    {"GET", "/v1/campaigns", kAdmin, get_campaigns},
    for_any_name({"PUT", "/v1/campaigns/{campaign}", kAdmin, put_campaign}),
    {"GET", "/v1/campaigns/{campaign}", kAdmin, get_campaign},
    {"DELETE", "/v1/campaigns/{campaign}", kAdmin, delete_campaign},

    {"POST", "/v1/campaigns/{campaign}/sensors", kAdmin, post_sensors, kLargeBodyBytes},
    {"PATCH", "/v1/campaigns/{campaign}/sensors", kAdmin, patch_sensors, kLargeBodyBytes},
    {"GET", "/v1/campaigns/{campaign}/sensors", kAdmin, get_sensors},
    {"GET", "/v1/campaigns/{campaign}/sensors/{sensor}", kSensor | kAdmin, get_sensor},
    {"POST", "/v1/campaigns/{campaign}/join", kJoinCode, post_join},

    {"POST", "/v1/campaigns/{campaign}/tokens", kAdmin, post_token},
    {"GET", "/v1/campaigns/{campaign}/tokens", kAdmin, get_tokens},
    {"DELETE", "/v1/campaigns/{campaign}/tokens/{id}", kAdmin, delete_token},
    {"POST", "/v1/campaigns/{campaign}/sensors/{sensor}/token", kAdmin, post_sensor_token},
    {"DELETE", "/v1/campaigns/{campaign}/sensors/{sensor}/token", kAdmin, delete_sensor_token},

    quick({"POST", "/v1/campaigns/{campaign}/readings", kWriters, post_readings, kLargeBodyBytes}),
    {"GET", "/v1/campaigns/{campaign}/readings", kSensor | kAdmin, get_readings},
    {"DELETE", "/v1/campaigns/{campaign}/readings", kSensor | kAdmin, delete_readings},
    {"PUT", "/v1/campaigns/{campaign}/retention", kAdmin, put_retention},
    {"GET", "/v1/campaigns/{campaign}/retention", kAdmin, get_retention},
    quick(with_token_in("token", {"POST", "/v1/campaigns/{campaign}/airrohr", kWriters, post_airrohr})),

    {"POST", "/v1/campaigns/{campaign}/runs", kAdmin, post_run},
    {"GET", "/v1/campaigns/{campaign}/runs", kAdmin, get_runs},
    {"GET", "/v1/campaigns/{campaign}/runs/{run}", kAdmin, get_run},
    {"PUT", "/v1/campaigns/{campaign}/runs/{run}/pin", kAdmin, put_pin},
    {"DELETE", "/v1/campaigns/{campaign}/runs/{run}/pin", kAdmin, delete_pin},

    {"GET", "/v1/campaigns/{campaign}/calibrations", kAdmin, get_calibrations},
    quick({"GET", "/v1/campaigns/{campaign}/sensors/{sensor}/calibration", kWriters, get_calibration}),
    {"GET", "/v1/campaigns/{campaign}/sensors/{sensor}/calibration/history", kWriters, get_calibration_history},

    {"GET", "/v1/campaigns/{campaign}/field", kAdmin, get_field},
    {"PUT", "/v1/campaigns/{campaign}/quantities/{quantity}/dictionary", kAdmin, put_quantity_dictionary,
     kLargeBodyBytes},
    {"GET", "/v1/campaigns/{campaign}/quantities/{quantity}/dictionary", kAdmin, get_quantity_dictionary},
    {"DELETE", "/v1/campaigns/{campaign}/quantities/{quantity}/dictionary", kAdmin, delete_quantity_dictionary},

    {"POST", "/v1/campaigns/{campaign}/arrivals", kWriters, post_arrivals, kLargeBodyBytes},
    {"GET", "/v1/campaigns/{campaign}/arrivals", kSensor | kAdmin, get_arrivals},
    {"GET", "/v1/campaigns/{campaign}/geometry", kAdmin, get_geometry},
    {"GET", "/v1/campaigns/{campaign}/sensors/{sensor}/position", kWriters, get_position},

    {"GET", "/v1/campaigns/{campaign}/sensors/{sensor}/peers", kAdmin, get_peers},
    {"GET", "/v1/campaigns/{campaign}/network", kAdmin, get_network},
    {"GET", "/v1/campaigns/{campaign}/map", kAdmin, get_map},
    {"GET", "/v1/campaigns/{campaign}/runs/{run}/report", kAdmin, get_report},

    {"PUT", "/v1/campaigns/{campaign}/publication", kAdmin, put_publication},
    {"GET", "/v1/campaigns/{campaign}/publication", kAdmin, get_publication},
    {"DELETE", "/v1/campaigns/{campaign}/publication", kAdmin, delete_publication},
    {"GET", "/v1/campaigns/{campaign}/sensors/{sensor}/participation", kSensor | kAdmin, get_participation},
    {"PUT", "/v1/campaigns/{campaign}/sensors/{sensor}/shown-alone", kSensor | kAdmin, put_shown_alone},
    {"DELETE", "/v1/campaigns/{campaign}/sensors/{sensor}/shown-alone", kSensor | kAdmin, delete_shown_alone},
    for_any_name({"GET", "/v1/campaigns/{campaign}/public", kAnybody, get_public}),
    for_any_name({"GET", "/v1/campaigns/{campaign}/public/cells", kAnybody, get_public_cells}),

    quick({"GET", "/", kAnybody, get_page}),
    quick({"GET", "/volunteer", kAnybody, get_page}),
    quick({"GET", "/public", kAnybody, get_page}),
    quick({"GET", "/assets/{file}", kAnybody, get_asset}),
    quick({"GET", "/v1/base-map", kAnybody, get_base_map}),

    quick({"GET", "/ping", kAnybody, get_ping}),
    influx(Dialect::kInfluxV1, "db", {"POST", "/write", kWriters, post_line_protocol, kLargeBodyBytes}),
    influx(Dialect::kInfluxV2, "bucket", {"POST", "/api/v2/write", kWriters, post_line_protocol, kLargeBodyBytes}),
    influx(Dialect::kInfluxV1, "", {"GET", "/query", kWriters, run_influx_query}),
    influx(Dialect::kInfluxV1, "", {"POST", "/query", kWriters, run_influx_query}),
});

}  // namespace

std::span<const Route> routes() { return kRoutes; }

}  // namespace crowdcal
