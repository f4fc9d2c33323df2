#pragma once

#include "server/api/call.hpp"

namespace crowdcal {

// campaigns.cpp
Answer get_health(Call& call);
Answer get_campaigns(Call& call);
Answer put_campaign(Call& call);
Answer get_campaign(Call& call);
Answer delete_campaign(Call& call);

// monitoring.cpp
Answer get_ready(Call& call);
Answer get_metrics(Call& call);

// sensors.cpp
Answer post_sensors(Call& call);
Answer patch_sensors(Call& call);
Answer get_sensors(Call& call);
Answer get_sensor(Call& call);
Answer post_join(Call& call);

// tokens.cpp
Answer post_token(Call& call);
Answer get_tokens(Call& call);
Answer delete_token(Call& call);
Answer post_sensor_token(Call& call);
Answer delete_sensor_token(Call& call);

// ingest.cpp
Answer post_readings(Call& call);
Answer post_airrohr(Call& call);
Answer post_arrivals(Call& call);
Answer post_line_protocol(Call& call);

// influx.cpp
Answer get_ping(Call& call);
Answer run_influx_query(Call& call);

// export.cpp
Answer get_readings(Call& call);

// erasure.cpp
Answer delete_readings(Call& call);
Answer put_retention(Call& call);
Answer get_retention(Call& call);

// field.cpp
Answer get_field(Call& call);
Answer put_quantity_dictionary(Call& call);
Answer get_quantity_dictionary(Call& call);
Answer delete_quantity_dictionary(Call& call);

// array.cpp
Answer get_arrivals(Call& call);
Answer get_geometry(Call& call);
Answer get_position(Call& call);

// runs.cpp
Answer post_run(Call& call);
Answer get_runs(Call& call);
Answer get_run(Call& call);
Answer put_pin(Call& call);
Answer delete_pin(Call& call);

// calibrations.cpp
Answer get_calibrations(Call& call);
Answer get_calibration(Call& call);
Answer get_calibration_history(Call& call);

}  // namespace crowdcal
