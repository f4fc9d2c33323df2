#include "core/calibration/crowd/certainty.hpp"

#include <algorithm>
#include <map>

#include "core/calibration/crowd/reference_faults.hpp"
#include "core/calibration/crowd/signal.hpp"
#include "core/calibration/engine/normal_equations.hpp"
#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

constexpr double kLeastScore = 4;         // Of a signal.
constexpr double kLargestGainSd = 0.25;   // Of the log gain, for any status but kUncalibrated.
constexpr double kLargestOffsetSd = 0.5;  // Where the gain is held, in spreads of the level.
constexpr double kNudge = 1e-4;

// The fit's problem again, over the cells that count, with the population's pull taken away. Its values are the fit's
// own predictions, but for a nudge to the references. An instrument that is tied to them follows the nudge in full.
// Error bars alone cannot show that: an iterative solver never finds the directions that no data touches.
class Hearing {
 public:
  Hearing(const Campaign& campaign, const Fit& fit, bool with_districts)
      : fit_(fit),
        network_(fit.network()),
        offset_only_(campaign.settings.response == Response::kOffset),

        with_districts_(with_districts),
        links_(with_districts ? network_.all_links : network_.direct_links) {
    signals_ = measure_signals(fit, with_districts, links_);
    for (std::uint32_t index = 0; index < signals_.size(); ++index) {
      if (network_.instruments[index].is_reference) reference_signals_[links_.group[index]] = signals_[index];
    }
    weigh_residuals();
    const unsigned threads = campaign.options.threads;
    side_by_side(fit.has_excerpt() ? threads : 1, {[&] { hear_outline(threads); }, [&] { hear_whole(threads); }});
  }

  bool saw_variation(std::uint32_t index) const {
    return offset_only_ ? links_.rendezvous[index] > 0 : signals_[index].score > kLeastScore;
  }

  bool feels_reference(std::uint32_t index) const {
    if (!saw_variation(index) || !links_.hops[index]) return false;
    const auto [offset, gain] = parameters_of(index);
    const double offset_miss = response_[offset] / kNudge + (offset_only_ ? 1 : 0);
    const double gain_miss = response_[gain] / kNudge + (offset_only_ ? 0 : 1);
    return std::abs(offset_miss) < 0.1 * std::exp(fit_.parameters()[gain]) && std::abs(gain_miss) < 0.05;
  }

  // Of an instrument that feels a reference: its covariance, if that is small enough.
  std::optional<Covariance> tie(std::uint32_t index) const {
    const auto [offset, gain] = parameters_of(index);

    const Signal& own = signals_[index];
    const Signal& references = reference_signals_.at(links_.group[index]);

    Covariance covariance;
    add(covariance, {local_.at(offset, offset), local_.at(offset, gain), local_.at(gain, gain)}, inflation(own));
    for (const NormalEquations::Draw& draw : draws_) {
      add(covariance, outer(draw.inherited[offset], draw.inherited[gain]),
          std::max(inflation(own), inflation(references)) / static_cast<double>(draws_.size()));
    }
    const double height = std::max(std::abs(own.mean_level - fit_.model().start.frame.to_true(0)), fit_.spread());
    add(covariance, {square(height * std::exp(fit_.parameters()[gain])), 0, offset_only_ ? 0.0 : 1.0},
        square(discord_[index]));
    return if_small(index, covariance, std::hypot(own.split_bias, references.split_bias));
  }

  // For each member, its covariance given the group's common scale, if that is small enough.
  std::vector<std::optional<Covariance>> agreement(const std::vector<std::uint32_t>& group) const {
    std::vector<Covariance> covariances(group.size());
    std::vector<double> shifts(group.size());
    std::vector<double> stretches(group.size());
    const auto gain_of = [&](std::size_t member) {
      return std::exp(fit_.parameters()[parameters_of(group[member]).second]);
    };
    for (const NormalEquations::Draw& draw : draws_) {
      for (std::size_t member = 0; member < group.size(); ++member) {
        const auto [offset, gain] = parameters_of(group[member]);
        shifts[member] = draw.error[offset] / gain_of(member);
        stretches[member] = draw.error[gain];
      }
      const double shift = median(shifts);
      const double stretch = median(stretches);
      for (std::size_t member = 0; member < group.size(); ++member) {
        add(covariances[member], outer((shifts[member] - shift) * gain_of(member), stretches[member] - stretch),
            inflation(signals_[group[member]]) / static_cast<double>(draws_.size()));
      }
    }
    std::vector<std::optional<Covariance>> agreed;
    agreed.reserve(group.size());
    for (std::size_t member = 0; member < group.size(); ++member) {
      agreed.push_back(if_small(group[member], covariances[member], signals_[group[member]].split_bias));
    }
    return agreed;
  }

 private:
  static Covariance outer(double offset, double gain) { return {offset * offset, offset * gain, gain * gain}; }

  static void add(Covariance& sum, Covariance part, double factor) {
    sum = {sum.offset + factor * part.offset, sum.both + factor * part.both, sum.gain + factor * part.gain};
  }

  std::pair<std::uint32_t, std::uint32_t> parameters_of(std::uint32_t index) const {
    const std::uint32_t node = fit_.model().instruments[index].latest();
    return {Problem::offset_of(node), Problem::gain_of(node)};
  }

  // The sandwich of the information that is real around that which the normal equations see.
  double inflation(const Signal& signal) const {
    return few_residuals_ * weight_scale_ / (offset_only_ ? 1 : square(std::max(signal.reliability, 0.01)));
  }

  std::optional<Covariance> if_small(std::uint32_t index, Covariance covariance, double split_bias) const {
    if (offset_only_) {
      const double yardstick = std::max(fit_.spread(), std::sqrt(typical_variance_));
      return covariance.offset <= square(kLargestOffsetSd * yardstick) ? std::optional(covariance) : std::nullopt;
    }
    const double height = signals_[index].mean_level * std::exp(fit_.parameters()[parameters_of(index).second]);
    if (covariance.gain > square(kLargestGainSd)) return std::nullopt;
    add(covariance, outer(-height, 1), square(split_bias));
    return covariance;
  }

  void weigh_residuals() {
    constexpr double kLeastVariance = 1e-6;  // Heavier weights would drown the weak priors in rounding.
    typical_variance_ = median(
        sample_of(network_.observations.size(), [&](std::size_t k) { return fit_.comparisons()[k].variance(); }));
    weight_scale_ = std::min(1.0, typical_variance_ / kLeastVariance);
    // Noise learned from few residuals is itself uncertain. This is close to the square of Student's 95% point
    // over 1.96.
    auto spare = static_cast<double>(network_.observations.size() - network_.cells());
    for (const Model::Nodes& nodes : fit_.model().instruments) spare -= nodes.knots_ms.empty() ? 0 : 2;
    spare = std::max(spare, 1.0);
    few_residuals_ = 1 + 4 / spare + 37 / square(square(spare));
  }

  // What instruments inherit from each other takes many solves, and shows as well in an excerpt.
  void hear_outline(unsigned threads) {
    const Network& outline = fit_.outline();
    Problem problem = fit_.outline_problem();
    Evaluation at = evaluate(problem, fit_.parameters(), threads);
    for (std::size_t k = 0; k < outline.observations.size(); ++k) {
      const Observation& observation = outline.observations[k];
      const double level = at.levels[observation.cell];
      const double nudge =
          outline.instruments[observation.instrument].is_reference ? kNudge * (offset_only_ ? 1 : level) : 0;
      problem.values[k] = at.offsets[k] + at.gains[k] * (level + nudge);
    }
    pose(outline, problem);
    at = evaluate(problem, fit_.parameters(), threads, std::move(at));
    NormalEquations equations(problem, fit_.parameters(), at, {.factorise = fit_.needs_factor(), .threads = threads});
    response_ = equations.step(1e-6);
    // Small problems can afford many draws, and need them: more of each error is inherited there.
    draws_ = equations.draws(std::clamp<std::size_t>(2'000'000 / (problem.terms.size() + 1), 16, 128));
    if (!fit_.has_excerpt()) local_ = std::move(equations).block_inverse();
  }

  void hear_whole(unsigned threads) {
    if (!fit_.has_excerpt()) return;
    Problem problem = fit_.model().problem;
    pose(network_, problem);
    local_ =
        NormalEquations(problem, fit_.parameters(), evaluate(problem, fit_.parameters(), threads), {.threads = threads})
            .block_inverse();
  }

  void pose(const Network& network, Problem& problem) const {
    for (std::size_t k = 0; k < network.observations.size(); ++k) {
      const Observation& observation = network.observations[k];
      const bool counts = with_districts_ || observation.kind != MeetingKind::kDistrict;
      problem.weights[k] *= counts && saw_variation(observation.instrument) ? weight_scale_ : 0;
    }
    const double weak = 1 / (25.0 * static_cast<double>(network.instruments.size()));
    for (std::size_t index = 0; index < problem.penalties.size(); ++index) {
      Problem::Penalty& penalty = problem.penalties[index];
      penalty.target += deviation(penalty, fit_.parameters());
      const Priors::Family family = fit_.model().priors.family_of(index);
      const auto is_its = [&](const Model::Population& population) {
        return family == population.offsets || family == population.gains;
      };
      if (std::ranges::any_of(fit_.model().populations, is_its)) penalty.weight = weak;
    }
  }

  const Fit& fit_;
  const Network& network_;
  bool offset_only_;
  bool with_districts_;
  const Links& links_;

  std::vector<Signal> signals_;
  std::map<std::uint32_t, Signal> reference_signals_;  // By group.
  std::vector<double> discord_ = discord_among_references(fit_);
  double typical_variance_ = 1;
  double weight_scale_ = 1;
  double few_residuals_ = 1;
  BlockDiagonal local_;  // Each instrument's covariance if the others were known.
  std::vector<double> response_;
  std::vector<NormalEquations::Draw> draws_;
};

void grant_ties(const Hearing& hearing, Status status, std::vector<Verdict>& verdicts) {
  for (std::uint32_t index = 0; index < verdicts.size(); ++index) {
    Verdict& verdict = verdicts[index];
    if (verdict.status != Status::kUncalibrated) continue;
    verdict.saw_variation = verdict.saw_variation || hearing.saw_variation(index);
    if (!hearing.feels_reference(index)) continue;
    verdict.feels_reference = true;
    if (const std::optional<Covariance> covariance = hearing.tie(index)) verdict = {status, true, true, *covariance};
  }
}

void grant_agreement(const Hearing& direct, const Network& network, std::vector<Verdict>& verdicts) {
  if (std::ranges::count(verdicts, Status::kUncalibrated, &Verdict::status) < 2) return;
  const Links links = network.links([&](const Observation& observation) {
    return is_direct(observation.kind) && verdicts[observation.instrument].status == Status::kUncalibrated &&
           direct.saw_variation(observation.instrument);
  });
  std::map<std::uint32_t, std::vector<std::uint32_t>> groups;
  for (std::uint32_t index = 0; index < verdicts.size(); ++index) {
    if (links.rendezvous[index] > 0) groups[links.group[index]].push_back(index);
  }
  for (const auto& [name, group] : groups) {
    const std::vector<std::optional<Covariance>> agreed = direct.agreement(group);
    if (std::ranges::count_if(agreed, [](const auto& member) { return member.has_value(); }) < 2) continue;
    for (std::size_t member = 0; member < group.size(); ++member) {
      if (!agreed[member]) continue;
      verdicts[group[member]].status = Status::kRelative;
      verdicts[group[member]].latest = *agreed[member];
    }
  }
}

}  // namespace

std::vector<Verdict> judge(const Campaign& campaign, const Fit& fit) {
  const Network& network = fit.network();
  std::vector<Verdict> verdicts(network.instruments.size());
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    if (network.instruments[index].is_reference) verdicts[index].status = Status::kReference;
  }
  if (network.cells() == 0) return verdicts;

  const Hearing direct(campaign, fit, false);
  grant_ties(direct, Status::kAbsolute, verdicts);
  const auto could_be_inferred = [&](const Observation& observation) {
    return observation.kind == MeetingKind::kDistrict &&
           verdicts[observation.instrument].status == Status::kUncalibrated;
  };
  if (network.has_districts() && std::ranges::any_of(network.observations, could_be_inferred))
    grant_ties(Hearing(campaign, fit, true), Status::kInferred, verdicts);
  grant_agreement(direct, network, verdicts);
  return verdicts;
}

}  // namespace crowdcal::crowd
