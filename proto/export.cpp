#include "proto/export.hpp"

#include <algorithm>

#include "proto/csv/field.hpp"
#include "proto/json.hpp"
#include "proto/text/number.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

void append_geometry(std::string& out, Position position) {
  if (!position.is_fix()) {
    out += "null";
    return;
  }
  out += R"({"type":"Point","coordinates":[)";
  append_number(out, position.lon);
  out += ',';
  append_number(out, position.lat);
  out += "]}";
}

}  // namespace

ExportWriter::ExportWriter(ExportFormat format, std::vector<std::string> value_names,
                           std::vector<QuantitySettings> quantities)
    : format_(format), value_names_(std::move(value_names)), quantities_(std::move(quantities)) {
  std::vector<std::string> names = value_names_;
  for (const QuantitySettings& quantity : quantities_) {
    for (const std::string& added : {quantity.name + "_calibrated", quantity.name + "_status"}) {
      // A device may send a value of that very name.
      std::ranges::replace(names, added, added + "_sent");
      names.push_back(added);
    }
  }
  for (const std::string& name : names) {
    std::string& label = labels_.emplace_back(",");
    if (format_ == ExportFormat::kCsv) {
      append_csv_text(label, name);
    } else {
      label += dump(name) + ":";
    }
  }
}

void ExportWriter::begin(std::string& out) const {
  if (format_ == ExportFormat::kGeoJson) {
    out += R"({"type":"FeatureCollection","features":[)";
    return;
  }
  out += "sensor,time,lat,lon";
  for (const std::string& label : labels_) out += label;
  out += '\n';
}

void ExportWriter::write(std::string& out, std::string_view sensor, const Series& rows, std::size_t first,
                         std::size_t last, std::span<const Calibration* const> calibrations) {
  const bool csv = format_ == ExportFormat::kCsv;
  std::string name = csv ? "" : dump(sensor);
  if (csv) append_csv_text(name, sensor);
  std::vector<const Column*> columns;
  columns.reserve(value_names_.size());
  for (const std::string& value_name : value_names_) columns.push_back(rows.find(value_name));
  std::vector<Corrector> correctors;
  correctors.reserve(quantities_.size());
  for (const QuantitySettings& quantity : quantities_) correctors.emplace_back(rows, quantity);

  for (std::size_t row = first; row < last; ++row) {
    auto label = labels_.begin();
    const auto add_number = [&](double value) {
      if (csv) {
        out += ',';
      } else {
        out.append(*label++).append(std::isfinite(value) ? "" : "null");
      }
      append_number(out, value);
    };
    if (csv) {
      out.append(name) += ',';
      append_time(out, rows.time_ms[row]);
      add_number(rows.lat[row]);
      add_number(rows.lon[row]);
    } else {
      out.append(has_rows_ ? ",\n" : "\n").append(R"({"type":"Feature","geometry":)");
      append_geometry(out, {rows.lat[row], rows.lon[row]});
      out.append(R"(,"properties":{"sensor":)").append(name).append(R"(,"time":")");
      append_time(out, rows.time_ms[row]);
      out += '"';
    }
    for (const Column* column : columns) add_number(column == nullptr ? kMissing : column->values[row]);
    for (std::size_t quantity = 0; quantity < correctors.size(); ++quantity) {
      add_number(correctors[quantity](*calibrations[quantity], row));
      const std::string_view status = name_of(calibrations[quantity]->status_at(rows.time_ms[row]));
      if (csv) {
        (out += ',') += status;
      } else {
        out.append(*label++).append("\"").append(status).append("\"");
      }
    }
    out += csv ? "\n" : "}}";
    has_rows_ = true;
  }
}

void ExportWriter::write_rejected(std::string& out) const {
  out.append(3 + value_names_.size(), ',');
  for (std::size_t quantity = 0; quantity < quantities_.size(); ++quantity) out += ",,rejected";
  out += '\n';
}

void ExportWriter::end(std::string& out) const {
  if (format_ == ExportFormat::kGeoJson) out += "\n]}\n";
}

std::vector<std::string> value_names_of(const Series& rows) {
  std::vector<std::string> names(rows.columns.size());
  std::ranges::transform(rows.columns, names.begin(), &Column::name);
  return names;
}

}  // namespace crowdcal
