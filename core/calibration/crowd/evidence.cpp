#include "core/calibration/crowd/evidence.hpp"

#include <algorithm>
#include <map>

#include "core/calibration/engine/minimise.hpp"
#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

class Checker {
 public:
  Checker(const Campaign& campaign, const Fit& fit, std::span<const std::optional<Line>> scales)
      : campaign_(campaign),
        fit_(fit),
        network_(fit.network()),
        outline_(fit.outline()),
        scales_(scales),
        problem_(fit.outline_problem()) {}

  // Whole hours are held out, or whole days in a district, so that no encounter is on both sides.
  std::optional<HeldOutError> held_out() const {
    const std::int64_t unit_ms = network_.has_districts() ? kDayMs : kHourMs;
    const auto is_hidden = [&](const Network& network, std::size_t cell) {
      return floor_divide(network.time_ms(network.cell_start[cell]), unit_ms) % 5 == 0;
    };
    const std::vector<double> parameters =
        fit_without([&](const Observation& one) { return is_hidden(outline_, one.cell); });
    Errors errors;
    for (std::size_t cell = 0; cell < network_.cells(); ++cell) {
      if (!is_hidden(network_, cell)) continue;
      for (std::uint32_t k = network_.cell_start[cell] + 1; k < network_.cell_start[cell + 1]; ++k)
        compare(k - 1, k, parameters, errors);
    }
    return errors.result();
  }

  // The references of a fold are left out together.
  void leave_out(std::span<const std::uint32_t> fold, std::vector<std::optional<HeldOutError>>& by_instrument) const {
    const auto is_hidden = [&](const Observation& one) {
      return std::ranges::find(fold, one.instrument) != fold.end();
    };
    const Links links = outline_.links([&](const Observation& observation) { return !is_hidden(observation); });
    if (std::ranges::none_of(links.hops, [](std::optional<int> hops) { return hops > 0; })) return;
    const std::vector<double> parameters = fit_without(is_hidden, fold);
    for (const std::uint32_t reference : fold) {
      Errors errors;
      for_each_neighbour(reference, [&](std::uint32_t own, std::uint32_t other) {
        if (links.hops[network_.observations[other].instrument]) compare(own, other, parameters, errors);
      });
      by_instrument[reference] = errors.result();
    }
  }

  void add_colocations(std::uint32_t reference, std::vector<Colocation>& colocations) const {
    constexpr std::size_t kLeastHours = 12;
    struct Hour {
      Moments raw;
      Moments calibrated;
    };
    std::map<std::string_view, std::map<std::int64_t, Hour>> by_sensor;
    for_each_neighbour(reference, [&](std::uint32_t own, std::uint32_t other) {
      const Observation& observation = network_.observations[other];
      if (!is_direct(observation.kind) || !observation.visit().still || !scales_[observation.instrument]) return;
      Hour& hour = by_sensor[name_of(observation.instrument)][network_.time_ms(own) / kHourMs];
      hour.raw.add(raw(own), raw(other));
      hour.calibrated.add(raw(own), calibrated(other, fit_.parameters()));
    });
    for (const auto& [sensor, hours] : by_sensor) {
      if (hours.size() < kLeastHours) continue;
      Hour all;
      for (const auto& [index, hour] : hours) {
        all.raw.add(hour.raw.mean_x(), hour.raw.mean_y());
        all.calibrated.add(hour.calibrated.mean_x(), hour.calibrated.mean_y());
      }
      colocations.push_back(
          {std::string(sensor), name_of(reference), hours.size(), agreement(all.raw), agreement(all.calibrated)});
    }
  }

  const std::string& name_of(std::uint32_t instrument) const {
    return campaign_.sensors[network_.instruments[instrument].sensor].name;
  }

 private:
  struct Errors {
    Moments squares;

    std::optional<HeldOutError> result() const {
      if (squares.weight() == 0) return std::nullopt;
      return HeldOutError{static_cast<std::size_t>(squares.weight()), std::sqrt(squares.mean_x()),
                          std::sqrt(squares.mean_y())};
    }
  };

  static Agreement agreement(const Moments& hours) {
    const double rmse = std::sqrt(std::max(0.0, hours.xx() + hours.yy() - 2 * hours.xy()) / hours.weight() +
                                  square(hours.mean_y() - hours.mean_x()));
    return {hours.slope(), hours.intercept(), 1 - hours.unexplained() / hours.yy(), rmse,
            100 * rmse / std::abs(hours.mean_x())};
  }

  // Calls visit(the reference's observation, a sensor's in the same cell).
  template <class Visitor>
  void for_each_neighbour(std::uint32_t reference, Visitor visit) const {
    for (const std::uint32_t own : network_.instruments[reference].observations) {
      network_.for_each_peer(own, [&](std::uint32_t other) {
        if (!network_.instruments[network_.observations[other].instrument].is_reference) visit(own, other);
      });
    }
  }

  template <class IsHidden>
  std::vector<double> fit_without(IsHidden is_hidden, std::span<const std::uint32_t> references = {}) const {
    Problem problem = problem_;
    for (std::size_t k = 0; k < problem.weights.size(); ++k) {
      if (is_hidden(outline_.observations[k])) problem.weights[k] = 0;
    }
    std::vector<double> parameters = fit_.parameters();
    for (const std::uint32_t reference : references) {
      const Model::Nodes& sites = fit_.model().instruments[reference];
      for (std::uint32_t index = Problem::offset_of(sites.first); index < Problem::offset_of(sites.first + sites.count);
           ++index) {
        parameters[index] = 0;
        problem.held.push_back(index);
      }
    }
    minimise(problem, parameters,
             {.max_iterations = 8,
              .absolute_tolerance = 0.1 * static_cast<double>(network_.observations.size()),
              .step_tolerance = 0.03,
              .factorise = fit_.needs_factor()},
             campaign_.options.stop);
    return parameters;
  }

  double raw(std::uint32_t k) const {
    const Line start = fit_.model().start.instruments[network_.observations[k].instrument];
    return start.offset + start.gain * fit_.model().problem.values[k];
  }

  double calibrated(std::uint32_t k, std::span<const double> parameters) const {
    const Line scale = *scales_[network_.observations[k].instrument];
    return scale.offset + scale.gain * fit_.model().corrected(network_, k, parameters);
  }

  // Spikes would swamp both figures, and no calibration mends them.
  void compare(std::uint32_t a, std::uint32_t b, std::span<const double> parameters, Errors& errors) const {
    const auto counts = [&](std::uint32_t k) {
      const Observation& observation = network_.observations[k];
      return observation.kind != MeetingKind::kSamePlace && scales_[observation.instrument] &&
             !fit_.comparisons()[k].is_outlier();
    };
    if (counts(a) && counts(b))
      errors.squares.add(square(raw(a) - raw(b)), square(calibrated(a, parameters) - calibrated(b, parameters)));
  }

  const Campaign& campaign_;
  const Fit& fit_;
  const Network& network_;
  const Network& outline_;
  std::span<const std::optional<Line>> scales_;
  Problem problem_;  // Of the outline.
};

}  // namespace

Evidence gather_evidence(const Campaign& campaign, const Fit& fit, std::span<const std::optional<Line>> scales) {
  constexpr std::size_t kMostFolds = 16;
  const std::vector<Instrument>& instruments = fit.network().instruments;
  std::vector<std::uint32_t> references;
  for (std::uint32_t index = 0; index < instruments.size(); ++index) {
    if (instruments[index].is_reference && !instruments[index].observations.empty()) references.push_back(index);
  }
  std::vector<std::vector<std::uint32_t>> folds(std::min(references.size(), kMostFolds));
  for (std::size_t turn = 0; turn < references.size(); ++turn) folds[turn % folds.size()].push_back(references[turn]);

  const Checker checker(campaign, fit, scales);
  Evidence evidence;
  std::vector<std::optional<HeldOutError>> errors(instruments.size());
  parallel_for(folds.size() + 1, campaign.options.threads, [&](std::size_t task) {
    if (task == 0) {
      evidence.held_out = checker.held_out();
    } else {
      checker.leave_out(folds[task - 1], errors);
    }
  });
  for (const std::uint32_t reference : references) {
    evidence.references_left_out.push_back({checker.name_of(reference), errors[reference]});
    checker.add_colocations(reference, evidence.colocations);
  }
  return evidence;
}

}  // namespace crowdcal::crowd
