#include "proto/api/review.hpp"

#include "proto/json.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

std::string figure(double value) { return std::isfinite(value) ? fmt::format("{:.5g}", value) : "null"; }

template <class Items, class Encode>
std::string array_of(const Items& items, Encode encode) {
  std::string text = "[";
  for (const auto& item : items) text.append(text.size() > 1 ? "," : "").append(encode(item));
  return text + ']';
}

}  // namespace

std::string encode_peers(const SensorEncounters& sensor) {
  const auto encode = [](const PeerPoint& point) {
    return fmt::format(R"({{"time":"{}","raw":{},"calibrated":{},"peers":{},"at_reference":{}}})",
                       format_time(point.time_ms), figure(point.raw), figure(point.calibrated), figure(point.peers),
                       point.at_reference);
  };
  return fmt::format(R"({{"comparisons":{},"points":{}}})", sensor.comparisons, array_of(sensor.points, encode));
}

std::string encode_network(std::span<const Calibration> calibrations, std::span<const SensorEncounters> encounters) {
  const auto link = [](const Acquaintance& other) { return fmt::format("[{},{}]", other.sensor, other.meetings); };
  const auto encode = [&](const SensorEncounters& sensor) {
    const Calibration& calibration = calibrations[&sensor - encounters.data()];
    return fmt::format(R"({{"sensor":{},"status":"{}","hops":{},"via":{},"met":{}}})", dump(calibration.sensor),
                       name_of(calibration.status), dump(or_null(sensor.hops)), sensor.via ? link(*sensor.via) : "null",
                       array_of(sensor.met, link));
  };
  return fmt::format(R"({{"sensors":{}}})", array_of(encounters, encode));
}

std::string encode_hourly_map(std::span<const MapHour> hours) {
  const auto encode_cell = [](const MapCell& cell) {
    return fmt::format("[{:.6f},{:.6f},{:.6f},{:.6f},{},{},{}]", cell.box.lat.low, cell.box.lon.low, cell.box.lat.high,
                       cell.box.lon.high, figure(cell.raw), figure(cell.calibrated), cell.sensors);
  };
  const auto encode_hour = [&](const MapHour& hour) {
    return fmt::format(R"({{"from":"{}","readings":{},"cells":{}}})", format_time(hour.from_ms), hour.readings,
                       array_of(hour.cells, encode_cell));
  };
  return fmt::format(R"({{"hours":{}}})", array_of(hours, encode_hour));
}

std::string encode_base_map(const BaseMap& base_map) {
  return dump({{"url", base_map.url}, {"credit", base_map.credit}});
}

}  // namespace crowdcal
