#pragma once

#include <span>
#include <string>

#include "core/data/outcome.hpp"
#include "core/data/sensor.hpp"
#include "core/data/source.hpp"
#include "proto/export.hpp"
#include "server/cli/files.hpp"

namespace crowdcal {

// Gives the dictionary in that file to every quantity, and warns if it will go unused.
void load_dictionary(const std::string& path, bool writes_field, std::span<QuantitySettings> quantities);

// The file of `--field`: GeoJSON if its name ends in .geojson or .json, and else CSV.
class FieldFile {
 public:
  explicit FieldFile(const std::string& path);

  // `outcomes` has one for each quantity.
  void write(const ReadingSource& source, std::span<const Sensor> sensors, std::span<const QuantitySettings> quantities,
             std::span<const Outcome> outcomes);

 private:
  ExportFormat format_;
  OutputFile file_;
};

}  // namespace crowdcal
