#pragma once

#include <string>

#include "core/field/field.hpp"
#include "proto/export.hpp"

namespace crowdcal {

// Writes fields a scene at a time. A cell has `quantity`, `time` (its window's start), `lat` and `lon` (its centre),
// `value`, `sensors` and `status`, and in GeoJSON its outline. Every call appends to `out`.
class FieldWriter {
 public:
  explicit FieldWriter(ExportFormat format) : format_(format) {}

  void begin(std::string& out) const;
  void write(std::string& out, const QuantitySettings& quantity, const FieldScene& scene);
  void end(std::string& out) const;

 private:
  ExportFormat format_;
  bool has_cells_ = false;
};

}  // namespace crowdcal
