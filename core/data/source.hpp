#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "core/data/readings.hpp"

namespace crowdcal {

struct SensorSeries {
  std::uint32_t sensor = 0;  // An index into the campaign's list of sensors.
  Series series;             // Settled.
};

// A campaign's readings, handed over one UTC day at a time so that they never need to fit in memory.
class ReadingSource {
 public:
  virtual ~ReadingSource() = default;

  // The days that hold readings, counted from 1970, ascending.
  virtual std::vector<std::int64_t> days() const = 0;
  // At most one entry for each sensor, in any order. It is called from one thread at a time.
  virtual std::vector<SensorSeries> read_day(std::int64_t day) const = 0;
  // A number that changes whenever that day's readings do, if the source can tell. It lets a run skip old days.
  virtual std::optional<std::uint64_t> fingerprint(std::int64_t /*day*/) const { return std::nullopt; }
};

// The readings of a batch. Its sensor indices are those of the batch's `sensor_names`.
class MemorySource final : public ReadingSource {
 public:
  explicit MemorySource(const Batch& batch);

  std::vector<std::int64_t> days() const override;
  std::vector<SensorSeries> read_day(std::int64_t day) const override;

 private:
  struct Rows {
    std::uint32_t sensor = 0;
    std::size_t first = 0;
    std::size_t last = 0;
  };

  std::vector<Series> series_;
  std::map<std::int64_t, std::vector<Rows>> days_;
};

}  // namespace crowdcal
