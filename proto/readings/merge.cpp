#include "proto/readings/merge.hpp"

#include <algorithm>
#include <unordered_map>

namespace crowdcal {
namespace {

void append_batch(Batch& batch, Batch more) {
  if (batch.sensor.empty()) {
    batch = std::move(more);
    return;
  }
  std::unordered_map<std::string, std::uint32_t> indices;
  for (const std::string& name : batch.sensor_names) indices.emplace(name, indices.size());
  std::vector<std::uint32_t> new_index;
  for (std::string& name : more.sensor_names) {
    const auto [entry, is_new] = indices.emplace(name, indices.size());
    if (is_new) batch.sensor_names.push_back(std::move(name));
    new_index.push_back(entry->second);
  }
  for (const std::uint32_t sensor : more.sensor) batch.sensor.push_back(new_index[sensor]);
  batch.rows.append(more.rows);
}

}  // namespace

void append_decoded(Decoded& decoded, Decoded more, std::size_t row_shift, const DecodeLimits& limits) {
  for (const std::size_t before : more.rejected_at) decoded.rejected_at.push_back(decoded.accepted() + before);
  for (RowError& error : more.errors) {
    error.row += row_shift;
    if (decoded.errors.size() < limits.listed_errors) decoded.errors.push_back(std::move(error));
  }
  for (auto& [sensor, rejections] : more.rejections) {
    rejections.last.row += row_shift;
    rejections.count += decoded.rejections[sensor].count;
    decoded.rejections[sensor] = std::move(rejections);
  }
  for (std::string& note : more.notes) {
    if (std::ranges::find(decoded.notes, note) == decoded.notes.end()) decoded.notes.push_back(std::move(note));
  }
  append_batch(decoded.batch, std::move(more.batch));
}

}  // namespace crowdcal
