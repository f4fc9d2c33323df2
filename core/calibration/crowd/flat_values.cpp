#include "core/calibration/crowd/flat_values.hpp"

#include <algorithm>
#include <optional>

#include "core/calibration/crowd/stretches.hpp"
#include "core/support/parallel.hpp"
#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

struct Seen {
  std::uint32_t observation = 0;
  double value = 0;
  Range range;
};

constexpr const char* kStuck = "Stuck: its value stayed the same while the air around it changed. Clean or restart it.";

class Examiner {
 public:
  Examiner(const Fit& fit, std::uint32_t index)
      : fit_(fit), network_(fit.network()), index_(index), all_(network_.instruments[index].observations.size()) {
    std::ranges::transform(network_.instruments[index].observations, all_.begin(), [&](std::uint32_t k) {
      const Visit& visit = network_.observations[k].visit();
      return Seen{k, visit.calm_mean, visit.range};
    });
  }

  // The raw values that it reports freely. A limit shows as a pile of readings, where the air was at that end too.
  Range free_range() const {
    if (network_.instruments[index_].is_reference) return {};
    return {pile_at(&Range::low, 1).value_or(-kInfinity), pile_at(&Range::high, -1).value_or(kInfinity)};
  }

  // Leaving out only the visits that reached a limit would keep those that noise lifted clear of it, and flatten the
  // line. So all go whose peers saw air in which it is apt to clip.
  void add_clipped(Range free, std::vector<const Attendance*>& clipped) const {
    if (free == Range{}) return;
    std::vector<double> at_floor;
    std::vector<double> at_ceiling;
    for (const Seen& seen : all_) {
      if (seen.range.low == free.low) at_floor.push_back(peers(seen));
      if (seen.range.high == free.high) at_ceiling.push_back(peers(seen));
    }
    const Range safe{at_floor.empty() ? -kInfinity : quantile(at_floor, 0.99),
                     at_ceiling.empty() ? kInfinity : quantile(at_ceiling, 0.01)};
    for (const Seen& seen : all_) {
      if (!safe.contains(peers(seen))) clipped.push_back(network_.observations[seen.observation].attendance);
    }
  }

  void add_stuck_runs(Range free, std::vector<Suspect>& suspects) const {
    constexpr std::size_t kLeastVisits = 8;
    for_each_run(all_, std::mem_fn(&Seen::value), [&](std::span<const Seen> run) {
      if (run.size() < kLeastVisits) return;
      std::vector<Testimony> record;
      for (const Seen& seen : run)
        record.push_back({.hour = network_.time_ms(seen.observation) / kHourMs, .peers = peers(seen)});
      const double change = robust_sd(column(record, &Testimony::peers));
      const double value = run[0].value;
      if (hours_in(record) < kLeastHours || change < 0.3 * std::max(fit_.spread(), 1.0)) return;
      if (value == free.low || value == free.high || change < resolution()) return;
      const auto first = static_cast<std::size_t>(run.data() - all_.data());
      suspects.push_back({index_, first, first + run.size(), 0, kStuck});
    });
  }

 private:
  double peers(const Seen& seen) const { return fit_.comparisons()[seen.observation].peers; }

  // The smallest step between its values, as a level; 0 if it has too few to tell.
  double resolution() const {
    std::vector<double> values;
    values.reserve(all_.size());
    for (const Seen& seen : all_) values.push_back(seen.range.low);
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    double least = values.size() < 3 ? 0 : kInfinity;
    for (std::size_t next = 1; next < values.size(); ++next) least = std::min(least, values[next] - values[next - 1]);
    return least / fit_.model().start.instruments[index_].gain;
  }

  // `sign` is 1 for the lowest value and -1 for the highest. In a natural tail, the last value is no commoner than the
  // next, but by chance.
  std::optional<double> pile_at(double Range::* end, double sign) const {
    double last = kInfinity;
    double next = kInfinity;
    for (const Seen& seen : all_) {
      const double value = sign * (seen.range.*end);
      if (value != last) next = std::min(next, std::max(value, last));
      last = std::min(last, value);
    }
    const auto count = [&](double value) {
      return std::ranges::count(all_, value, [&](const Seen& seen) { return sign * (seen.range.*end); });
    };
    const auto pile = static_cast<double>(count(last));
    const auto beside = static_cast<double>(count(next));
    if (beside == 0 || pile - beside <= 2 * std::sqrt(pile + beside)) return std::nullopt;
    std::vector<double> there;
    std::vector<double> elsewhere;
    for (const Seen& seen : all_) (sign * (seen.range.*end) == last ? there : elsewhere).push_back(sign * peers(seen));
    return quantile(there, 0.8) < quantile(elsewhere, 0.35) ? std::optional(sign * last) : std::nullopt;
  }

  const Fit& fit_;
  const Network& network_;
  std::uint32_t index_;
  std::vector<Seen> all_;
};

}  // namespace

bool find_flat_values(const Fit& fit, std::span<Findings> findings) {
  const Network& network = fit.network();
  std::vector<std::vector<Suspect>> stuck(network.instruments.size());
  std::vector<std::vector<const Attendance*>> clipped(stuck.size());
  parallel_for(stuck.size(), fit.threads(), [&](std::size_t index) {
    const Examiner examiner(fit, index);
    const Range free = examiner.free_range();
    examiner.add_stuck_runs(free, stuck[index]);
    examiner.add_clipped(free, clipped[index]);
  });
  bool found = false;
  for (std::size_t index = 0; index < stuck.size(); ++index) {
    std::vector<const Attendance*>& known = findings[network.instruments[index].sensor].clipped;
    known.append_range(clipped[index]);
    std::ranges::sort(known);
    found = convict(network, stuck[index], findings) || !clipped[index].empty() || found;
  }
  return found;
}

}  // namespace crowdcal::crowd
