#include "proto/readings/merge.hpp"

#include <algorithm>

namespace crowdcal {

void reserve_rows(Batch& batch, std::size_t rows) {
  batch.sensor.reserve(rows);
  batch.rows.time_ms.reserve(rows);
  batch.rows.lat.reserve(rows);
  batch.rows.lon.reserve(rows);
  for (Column& column : batch.rows.columns) column.values.reserve(rows);
}

void DecodedParts::add_batch(Batch part) {
  Batch& batch = whole_.batch;
  std::vector<std::uint32_t> new_index;
  for (std::string& name : part.sensor_names) {
    const auto [entry, is_new] = sensor_indices_.try_emplace(name, sensor_indices_.size());
    if (is_new) batch.sensor_names.push_back(std::move(name));
    new_index.push_back(entry->second);
  }
  if (batch.sensor.empty()) {
    batch.sensor = std::move(part.sensor);
    batch.rows = std::move(part.rows);
    return reserve_rows(batch, expected_rows_);
  }
  for (std::uint32_t& sensor : part.sensor) sensor = new_index[sensor];
  batch.sensor.append_range(part.sensor);
  batch.rows.append(part.rows);
}

void DecodedParts::add(Decoded part, std::size_t row_shift) {
  for (const std::size_t before : part.rejected_at) whole_.rejected_at.push_back(whole_.accepted() + before);
  for (RowError& error : part.errors) {
    error.row += row_shift;
    if (whole_.errors.size() < listed_errors_) whole_.errors.push_back(std::move(error));
  }
  for (auto& [sensor, rejections] : part.rejections) {
    rejections.last.row += row_shift;
    rejections.count += whole_.rejections[sensor].count;
    whole_.rejections[sensor] = std::move(rejections);
  }
  for (std::string& note : part.notes) {
    if (std::ranges::find(whole_.notes, note) == whole_.notes.end()) whole_.notes.push_back(std::move(note));
  }
  add_batch(std::move(part.batch));
}

}  // namespace crowdcal
