#include "proto/field.hpp"

#include <numbers>

#include "proto/csv/field.hpp"
#include "proto/json.hpp"
#include "proto/text/number.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

// To about a centimetre.
void append_degrees(std::string& out, double degrees) { append_number(out, std::round(degrees * 1e7) / 1e7); }

// Anticlockwise and closed, as GeoJSON asks.
std::vector<Position> outline_of(const FieldCell& cell, double diameter_m) {
  constexpr int kCorners = 16;
  std::vector<Position> ring;
  if (cell.box) {
    const auto [lat, lon] = *cell.box;
    ring = {{lat.low, lon.low}, {lat.low, lon.high}, {lat.high, lon.high}, {lat.high, lon.low}};
  }
  for (int corner = 0; corner < kCorners && !cell.box; ++corner) {
    const double angle = 2 * std::numbers::pi * corner / kCorners;
    // Drawn about the prime meridian and moved, so that a disc on the date line is not torn across the map.
    const Position step =
        displaced({cell.centre.lat, 0}, diameter_m / 2 * std::cos(angle), diameter_m / 2 * std::sin(angle));
    ring.push_back({step.lat, cell.centre.lon + step.lon});
  }
  ring.push_back(ring.front());
  return ring;
}

void append_polygon(std::string& out, const std::vector<Position>& ring) {
  out += R"({"type":"Polygon","coordinates":[[)";
  for (const Position corner : ring) {
    append_degrees(out += '[', corner.lon);
    append_degrees(out += ',', corner.lat);
    out += "],";
  }
  out.pop_back();
  out += "]]}";
}

}  // namespace

void FieldWriter::begin(std::string& out) const {
  out += format_ == ExportFormat::kCsv ? "quantity,time,lat,lon,value,sensors,status\n"
                                       : R"({"type":"FeatureCollection","features":[)";
}

void FieldWriter::write(std::string& out, const QuantitySettings& quantity, const FieldScene& scene) {
  const bool csv = format_ == ExportFormat::kCsv;
  std::string start;
  if (csv) {
    append_csv_text(start, quantity.name);
    append_time(start += ',', scene.start_ms);
  } else {
    start =
        fmt::format(R"(,"properties":{{"quantity":{},"time":"{}")", dump(quantity.name), format_time(scene.start_ms));
  }
  for (const FieldCell& cell : scene.cells) {
    if (!csv) {
      out.append(has_cells_ ? ",\n" : "\n").append(R"({"type":"Feature","geometry":)");
      append_polygon(out, outline_of(cell, quantity.distance_m));
    }
    append_degrees(out.append(start).append(csv ? "," : R"(,"lat":)"), cell.centre.lat);
    append_degrees(out.append(csv ? "," : R"(,"lon":)"), cell.centre.lon);
    append_number(out.append(csv ? "," : R"(,"value":)"), cell.value);
    out.append(csv ? "," : R"(,"sensors":)").append(std::to_string(cell.sensors));
    out.append(csv ? "," : R"(,"status":")").append(name_of(cell.status)).append(csv ? "\n" : "\"}}");
    has_cells_ = true;
  }
}

void FieldWriter::end(std::string& out) const {
  if (format_ == ExportFormat::kGeoJson) out += "\n]}\n";
}

}  // namespace crowdcal
