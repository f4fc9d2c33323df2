#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/calibration/links.hpp"
#include "core/scene/meetings.hpp"

namespace crowdcal::crowd {

// What a fit has shown of a sensor, for the next fit to respect.
struct Findings {
  std::vector<Fault> faults;  // By time.
  std::vector<std::int64_t> jumps_ms;
  std::vector<const Attendance*> clipped;  // Sorted. Those in air that takes it to a floor or a ceiling.
  std::vector<const Attendance*> unheard;  // Sorted. Those in which it pulled a peer away from all the others.
  bool misled_the_crowd = false;
  bool was_parted = false;  // From a peer that its other peers contradict.
  bool drifts = false;

  // Whether a fit may use it.
  bool admits(const Attendance& attendance) const;
  bool admits_all() const { return faults.empty() && clipped.empty() && unheard.empty(); }
};

// One sensor between two swaps or jumps: the thing that has a calibration.
struct Instrument {
  std::uint32_t sensor = 0;
  std::uint32_t model = 0;  // Instruments of one model share a population and covariate curves.
  TimeSpan span;
  bool declared = true;
  bool is_reference = false;
  bool drifts = false;
  std::vector<std::uint32_t> observations;  // By time.
};

struct Observation {
  const Attendance* attendance = nullptr;
  std::uint32_t instrument = 0;
  std::uint32_t cell = 0;
  MeetingKind kind = MeetingKind::kRendezvous;
  // Copies of what every round of the fit reads, which would otherwise be fetched from all over memory.
  bool has_leaps = false;
  std::uint32_t count = 1;
  float gap = 0;
  std::uint32_t day = 0;  // An index into the network's `days`.

  // Noise is learned apart for cells (0) and for districts (1).
  std::size_t scope() const { return kind == MeetingKind::kDistrict ? 1 : 0; }
  const Visit& visit() const { return attendance->visit; }
};

// One instrument's observations of one scope on one day.
struct InstrumentDay {
  std::uint32_t instrument = 0;
  std::uint32_t scope = 0;
};

// The meetings that are left once faults are taken out, in terms of instruments. It points into the meetings.
struct Network {
  std::vector<Instrument> instruments;  // By the sensor's name, then by time.
  std::size_t models = 0;
  std::vector<Observation> observations;
  std::vector<std::uint32_t> cell_start = {0};
  std::vector<std::int64_t> times_ms;  // Of each observation.
  std::vector<InstrumentDay> days;
  std::vector<std::vector<std::uint32_t>> long_stays;  // The observations of each that has more than two, by time.
  Links all_links;
  Links direct_links;

  std::size_t cells() const { return cell_start.size() - 1; }
  std::span<const Observation> cell(std::size_t index) const {
    return {observations.data() + cell_start[index], observations.data() + cell_start[index + 1]};
  }
  std::int64_t time_ms(std::uint32_t observation) const { return times_ms[observation]; }

  // For loops over all observations that read their visits, which lie in another order.
  void prefetch_after(std::size_t observation) const {
    const Visit& visit = observations[std::min(observation + 24, observations.size() - 1)].visit();
    __builtin_prefetch(&visit.calm_count);
    __builtin_prefetch(&visit.range);
  }
  bool has_districts() const { return std::ranges::count(days, 1, &InstrumentDay::scope) > 0; }

  // Calls visit(other) for each other observation in the same cell.
  template <class Visitor>
  void for_each_peer(std::uint32_t observation, Visitor visit) const {
    const std::uint32_t shared = observations[observation].cell;
    for (std::uint32_t other = cell_start[shared]; other < cell_start[shared + 1]; ++other) {
      if (other != observation) visit(other);
    }
  }

  // The links among instruments, over the observations that `counts` accepts.
  template <class Counts>
  Links links(Counts counts) const {
    std::vector<std::uint32_t> start = {0};
    std::vector<std::uint32_t> members;
    start.reserve(cell_start.size());
    members.reserve(observations.size());
    for (std::size_t index = 0; index < cells(); ++index) {
      for (const Observation& observation : cell(index)) {
        if (counts(observation)) members.push_back(observation.instrument);
      }
      start.push_back(members.size());
    }
    std::vector<bool> is_reference;
    is_reference.reserve(instruments.size());
    for (const Instrument& instrument : instruments) is_reference.push_back(instrument.is_reference);
    return find_links(start, members, is_reference);
  }
};

// What one calibration works on.
struct Campaign {
  std::span<const Sensor> sensors;
  const QuantitySettings& settings;
  const Meetings& meetings;
  const RunOptions& options;
};

Network build_network(const Campaign& campaign, std::span<const Findings> findings);

// The same instruments, with only those cells.
Network network_over(const Network& whole, std::span<const std::uint32_t> cells, unsigned threads);

}  // namespace crowdcal::crowd
