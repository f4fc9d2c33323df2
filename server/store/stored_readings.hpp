#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>
#include <vector>

#include "core/data/source.hpp"
#include "server/store/store.hpp"

namespace crowdcal {

// The readings of a snapshot's sensors, which its indices refer to: blocks and unmerged uploads as one series, the
// later value winning. It holds at least all that was acknowledged before the snapshot, and no transaction between
// calls. For one thread at a time.
class StoredReadings final : public ReadingSource {
 public:
  StoredReadings(Store& store, const CampaignSnapshot& snapshot);

  std::vector<std::int64_t> days() const override;
  std::vector<SensorSeries> read_day(std::int64_t day) const override;
  // It does not notice erasures.
  std::optional<std::uint64_t> fingerprint(std::int64_t day) const override;

  std::vector<std::int64_t> days_of(std::uint32_t sensor, const TimeSpan& span) const;
  Series read(std::uint32_t sensor, std::int64_t day) const;

  // How many blocks and uploads have been left out so far because their checksums failed.
  std::size_t damaged() const { return damaged_uploads_ + damaged_blocks_.size(); }
  // False if what has been read lacks something, through damage or because the campaign was deleted meanwhile.
  bool was_whole() const;

 private:
  struct StoredBlock {
    std::int64_t id = 0;
    std::string bytes;
  };

  Series combine(std::uint32_t sensor, std::int64_t day, const std::vector<StoredBlock>& blocks) const;

  Store& store_;
  std::int64_t campaign_id_;
  std::map<std::string, std::string> respellings_;
  std::vector<std::int64_t> sensor_ids_;
  std::unordered_map<std::int64_t, std::uint32_t> index_of_id_;
  // Copied before any block is read. A merge in between then shows rows twice, which is harmless, and never hides them.
  std::vector<Series> unmerged_;
  std::size_t damaged_uploads_ = 0;
  mutable std::set<std::int64_t> damaged_blocks_;
};

}  // namespace crowdcal
