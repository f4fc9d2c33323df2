#include "core/calibration/crowd/stretches.hpp"

#include <algorithm>

#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

// The log odds of "unrelated to the air" over "sound", both with heavy tails, capped so that no one reading convicts.
double odds_of_fault(const Testimony& testimony, double spread, Line correction) {
  const double own = correction.to_true(testimony.own);
  const double miss = std::fmin(square(own - testimony.peers), square(own - testimony.alibi));
  const double sound = testimony.variance + square(spread / 20);
  const double faulty = sound + square(spread);
  const double tails = (4 + miss / sound) / (4 + miss / faulty);
  return std::clamp(0.5 * std::log(square(square(tails)) * tails * sound / faulty), -2.0, 2.0);
}

}  // namespace

std::vector<double> column(std::span<const Testimony> record, double Testimony::* field) {
  std::vector<double> values(record.size());
  std::ranges::transform(record, values.begin(), field);
  return values;
}

bool leaps_about(std::span<const Testimony> record, double Testimony::* field) {
  return rank_correlation(column(record.first(record.size() - 1), field), column(record.subspan(1), field)) < 0.4;
}

std::size_t hours_in(std::span<const Testimony> record) {
  std::size_t hours = 0;
  for_each_run(record, std::mem_fn(&Testimony::hour), [&](std::span<const Testimony>) { ++hours; });
  return hours;
}

// Kadane's search for the largest sums. An hour counts as two comparisons at most, and an hour in a district as a third
// of one, since a neighbour's stove is real air.
std::vector<Suspect> bad_stretches(std::span<const Testimony> record, double spread, Line correction) {
  constexpr double kEnoughOdds = 10;
  std::vector<Suspect> stretches;
  Suspect best;
  std::size_t first = 0;
  std::size_t next = 0;
  double sum = 0;
  const auto close = [&] {
    if (best.strength > kEnoughOdds && hours_in(best.part_of(record)) >= kLeastHours) stretches.push_back(best);
    best.strength = sum = 0;
    first = next;
  };
  for_each_run(record, std::mem_fn(&Testimony::hour), [&](std::span<const Testimony> hour) {
    // A faint doubt does not carry across days of silence.
    if (next > 0 && hour[0].hour - record[next - 1].hour > 72 && best.strength < kEnoughOdds / 5) close();
    for (const Testimony& testimony : hour) {
      const double weight = testimony.in_district ? 1.0 / 3 : std::min(1.0, 2 / static_cast<double>(hour.size()));
      sum += weight * odds_of_fault(testimony, spread, correction);
      ++next;
      if (sum > best.strength) best = {.first = first, .last = next, .strength = sum};
      if (sum <= 0 || sum < best.strength - 2 * kEnoughOdds) close();
    }
  });
  close();
  return stretches;
}

Line soundest_line(std::span<const Testimony> record, double spread, std::size_t parts) {
  constexpr std::size_t kMostJudged = 1000;
  const std::size_t stride = 1 + record.size() / kMostJudged;
  const auto total_odds = [&](Line correction) {
    double sum = 0;
    for (std::size_t index = 0; index < record.size(); index += stride)
      sum += record[index].say * std::min(odds_of_fault(record[index], spread, correction), 0.0);
    return sum;
  };
  // A part's own line is rough, so it is fitted again to all that it makes look sound.
  const auto refined = [&](Line line) {
    Moments sound;
    for (std::size_t index = 0; index < record.size(); index += stride) {
      sound.add(record[index].peers, record[index].own, std::max(0.0, -odds_of_fault(record[index], spread, line)));
    }
    const double gain = std::sqrt(sound.yy() / sound.xx());
    return sound.xy() > 0 ? Line{sound.mean_y() - gain * sound.mean_x(), gain} : line;
  };
  Line best;
  double least = total_odds(best);
  for (std::size_t part = 0; part + 1 < parts && record.size() >= 2 * parts; ++part) {
    const std::span<const Testimony> rows = record.subspan(record.size() * part / parts, 2 * record.size() / parts);
    const std::vector<double> own = column(rows, &Testimony::own);
    const std::vector<double> peers = column(rows, &Testimony::peers);
    const double gain = robust_sd(own) / robust_sd(peers);
    if (!(gain > 0 && std::isfinite(gain))) continue;
    const Line line = refined(refined({median(own) - gain * median(peers), gain}));
    // Parts often settle on the same line, and which of them wins must not hang on rounding.
    if (const double odds = total_odds(line); odds < least - 0.01) {
      least = odds;
      best = line;
    }
  }
  return best;
}

}  // namespace crowdcal::crowd
