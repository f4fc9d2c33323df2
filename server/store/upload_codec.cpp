#include "server/store/upload_codec.hpp"

#include <algorithm>

#include "server/store/bytes.hpp"

namespace crowdcal {
namespace {

constexpr std::uint64_t kUploadVersion = 1;

}  // namespace

std::string encode_upload(const Batch& batch) {
  const Series& rows = batch.rows;
  ByteWriter out;
  out.bytes.reserve(128 + rows.size() * (28 + 8 * rows.columns.size()));
  out.number(kUploadVersion);
  out.number(rows.size());
  out.number(batch.sensor_names.size());
  for (const std::string& name : batch.sensor_names) out.text(name);
  if (batch.sensor_names.size() > 1) out.array(batch.sensor);
  out.array(rows.time_ms);
  out.array(rows.lat);
  out.array(rows.lon);
  for (const Column& column : rows.columns) {
    out.text(column.name);
    out.array(column.values);
  }
  seal(out.bytes);
  return std::move(out.bytes);
}

Batch decode_upload(std::string_view bytes) {
  ByteReader in(unseal(bytes));
  if (in.number() != kUploadVersion) throw DamagedData();
  const std::size_t rows = in.number_up_to(bytes.size());
  const std::size_t sensors = in.number_up_to(bytes.size());
  Batch batch;
  while (batch.sensor_names.size() < sensors) batch.sensor_names.emplace_back(in.text());
  batch.sensor = sensors > 1 ? in.array<std::uint32_t>(rows) : std::vector<std::uint32_t>(rows);
  if (std::ranges::any_of(batch.sensor, [&](std::uint32_t sensor) { return sensor >= sensors; })) throw DamagedData();
  batch.rows.time_ms = in.array<std::int64_t>(rows);
  batch.rows.lat = in.array<double>(rows);
  batch.rows.lon = in.array<double>(rows);
  while (!in.rest().empty()) batch.rows.columns.push_back({std::string(in.text()), in.array<double>(rows)});
  return batch;
}

}  // namespace crowdcal
