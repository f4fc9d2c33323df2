#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/scene/districts.hpp"
#include "core/scene/thinning.hpp"
#include "core/support/keyed.hpp"

namespace crowdcal {

// Turns scenes, in order of time, into meetings. It and its copies refer to the sensors and the settings.
class Collector {
 public:
  Collector(std::span<const Sensor> sensors, const QuantitySettings& settings);

  void add(const Scene& scene);
  Meetings finish(std::vector<TrackReport> reports) &&;

  std::size_t visits() const { return meetings_.attendances.size() + districts_.hours(); }

 private:
  struct Stay {
    Position place;
    std::int64_t last_ms = kBeforeAll;
    std::uint32_t number = 0;
  };

  std::uint32_t stay_of(const Visit& visit);
  void make_room(std::size_t visits);
  void host(const Visit& mean, std::span<const Visit> cell);
  template <class Attend>
  void pool_by_sensor(std::vector<const Visit*>& visits, Attend attend);
  void close_long_means_before(std::int64_t time_ms);
  void pair_lonely_visits();

  std::span<const Sensor> sensors_;
  const QuantitySettings& settings_;
  std::vector<std::uint32_t> rank_;
  Meetings meetings_;
  std::vector<Stay> stays_;
  // By their end and their host's rank.
  std::map<std::pair<std::int64_t, std::uint32_t>, std::vector<Visit>> long_means_;
  std::vector<Visit> lonely_;
  std::vector<Keyed> lonely_places_;
  std::vector<Visit> parts_;  // Scratch.
  std::int64_t sweep_ = 0;
  Districts districts_;
  Thinning thinning_;
};

}  // namespace crowdcal
