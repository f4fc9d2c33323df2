// How a model is laid out over a network.
#include <algorithm>
#include <array>
#include <map>

#include "core/calibration/crowd/model.hpp"
#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

using Terms = std::vector<Problem::Term>;

constexpr double kWeekMs = 7.0 * kDayMs;

// Even knots over the values seen, and one more at the top, because single readings go further than the means of cells.
// Particles swell ever faster towards saturation, so for humidity the knots are even in the log of the way left to it.
Model::Curve place_knots(std::vector<double> values, std::size_t covariate, const std::string& name) {
  constexpr int kSteps = 13;

  Model::Curve curve{.covariate = covariate, .is_humid = is_humidity(name)};
  for (double& value : values) value = from_pooled(value, curve.is_humid);
  const double low = quantile(values, 0.002);
  const double high = quantile(values, 0.999);
  if (!(high > low)) return curve;
  for (int step = 0; step <= kSteps + 1; ++step) {
    const double share = static_cast<double>(step) / kSteps;
    const double knot =
        curve.is_humid
            ? from_pooled(to_pooled(low, true) * std::pow(to_pooled(high, true) / to_pooled(low, true), share), true)
            : std::lerp(low, high, share);
    if (step <= kSteps || possible_values(name).contains(knot)) curve.knots.push_back(knot);
  }
  const KnotPlace usual = place_among(curve.knots, quantile(values, 0.5));
  curve.usual = usual.share < 0.5 ? usual.left : usual.right;
  return curve;
}

std::vector<double> drift_knots(const Network& network, const Instrument& instrument) {
  // A block costs the square of its knots, and a few hundred meetings cannot place many.
  const double most_steps = std::clamp(std::round(static_cast<double>(instrument.observations.size()) / 50), 8.0, 26.0);
  if (instrument.is_reference || instrument.observations.empty()) return {};
  const auto first_ms = static_cast<double>(network.time_ms(instrument.observations.front()));
  const auto last_ms = static_cast<double>(network.time_ms(instrument.observations.back()));
  if (!instrument.drifts || last_ms - first_ms < 2 * kDayMs) return {last_ms};
  const double steps = std::clamp(std::round((last_ms - first_ms) / kWeekMs), 1.0, most_steps);
  std::vector<double> knots;
  for (int step = 0; step <= steps; ++step) knots.push_back(std::round(std::lerp(first_ms, last_ms, step / steps)));
  return knots;
}

class Builder {
 public:
  Builder(const Campaign& campaign, const Network& network, Model& model)
      : campaign_(campaign), network_(network), model_(model), problem_(model.problem) {}

  void add_nodes() {
    const Links& links = network_.all_links;
    std::vector<std::vector<const Instrument*>> members(network_.models);
    std::vector<bool> anchored(network_.models);
    for (std::size_t index = 0; index < network_.instruments.size(); ++index) {
      const Instrument& instrument = network_.instruments[index];
      if (instrument.is_reference) continue;
      members[instrument.model].push_back(&instrument);
      if (links.hops[index]) anchored[instrument.model] = true;
    }
    for (std::size_t model = 0; model < network_.models; ++model) add_population(members[model], anchored[model]);
    for (std::size_t index = 0; index < network_.instruments.size(); ++index) add_instrument(index);
    // A district's level is the mean of its stations'. Left loose, it would go wherever the sensors' priors liked.
    for (const auto& [district, sites] : stations_) expect_small(unknown_, sites, 1e-3);
    if (campaign_.settings.response == Response::kOffset) {
      for (std::uint32_t node = 0; node < problem_.block_start.back(); ++node)
        problem_.held.push_back(Problem::gain_of(node));
    }
  }

  void add_observations() {
    const std::size_t count = network_.observations.size();
    problem_.cell_start = network_.cell_start;
    problem_.values.resize(count);
    problem_.weights.resize(count, 1.0);
    problem_.term_start.reserve(count + 1);
    problem_.terms.reserve(most_terms());
    side_by_side(campaign_.options.threads, {[&] { add_terms(); }, [&] { add_values(); }});
  }

 private:
  std::size_t most_terms() const {
    std::size_t terms = 0;
    for (std::size_t index = 0; index < network_.instruments.size(); ++index) {
      const Model::Nodes& nodes = model_.instruments[index];
      terms += network_.instruments[index].observations.size() *
               (std::min<std::size_t>(nodes.knots_ms.size(), 2) + 3 * campaign_.settings.covariates.size() +
                (nodes.sites.empty() ? 0 : Model::kTermsOfASite));
    }
    return terms;
  }

  void add_terms() {
    for (std::uint32_t k = 0; k < network_.observations.size(); ++k) {
      blend(k, problem_.terms);
      problem_.term_start.push_back(problem_.terms.size());
    }
  }

  void add_values() {
    for (std::size_t cell = 0; cell < network_.cells(); ++cell) {
      // A leap that two of them made is a real peak until shown otherwise.
      const bool peak =
          std::ranges::count_if(network_.cell(cell), [](const Observation& one) { return one.has_leaps; }) > 1;
      for (std::uint32_t k = network_.cell_start[cell]; k < network_.cell_start[cell + 1]; ++k) {
        const Observation& observation = network_.observations[k];
        network_.prefetch_after(k);
        problem_.values[k] =
            model_.start.value(observation, peak ? observation.visit().mean : observation.visit().calm_mean);
      }
    }
  }

  // The families of a node's two parameters. Offsets are in spreads of the level, gains in logs.
  struct Families {
    Priors::Family offset;
    Priors::Family gain;
  };

  Families families(double offset_sd, double gain_sd, double confidence) {
    return {model_.priors.add_family(offset_sd, confidence), model_.priors.add_family(gain_sd, confidence)};
  }

  // Expects the blend of nodes to be near zero, in offset and in gain.
  void expect_small(Families in, const Terms& nodes, double scale = 1) {
    Terms offsets = nodes;
    Terms gains = nodes;
    for (Problem::Term& term : offsets) term.index = Problem::offset_of(term.index);
    for (Problem::Term& term : gains) term.index = Problem::gain_of(term.index);
    model_.priors.add(problem_, in.offset, std::move(offsets), 0, scale);
    model_.priors.add(problem_, in.gain, std::move(gains), 0, scale);
  }

  void expect_smooth(Families in, std::uint32_t first, std::size_t knots, double scale) {
    for (std::uint32_t node = first; node + 2 < first + knots; ++node)
      expect_small(in, {{node, 1}, {node + 1, -2}, {node + 2, 1}}, scale);
  }

  void add_population(const std::vector<const Instrument*>& members, bool anchored) {
    Model::Population population;
    std::uint32_t nodes = 3;
    const std::size_t stride = 1 + network_.observations.size() / 200'000;
    for (std::size_t covariate = 0; covariate < campaign_.settings.covariates.size(); ++covariate) {
      std::vector<double> values;
      for (const Instrument* instrument : members) {
        for (std::size_t index = 0; index < instrument->observations.size(); index += stride) {
          const float value = network_.observations[instrument->observations[index]].visit().covariates[covariate];
          if (!std::isnan(value)) values.push_back(value);
        }
      }
      Model::Curve curve = place_knots(std::move(values), covariate, campaign_.settings.covariates[covariate]);
      if (curve.knots.size() < 2) continue;
      curve.node = problem_.block_start.back() + nodes;
      nodes += curve.knots.size() + 1;
      population.curves.push_back(std::move(curve));
    }
    population.node = problem_.add_block(nodes);
    const Families spread = families(0.7, 0.3, 1);
    population.offsets = spread.offset;
    population.gains = spread.gain;
    // Without a reference, only this keeps the common scale from wandering.
    expect_small(unknown_, {{population.node}}, anchored ? 1 : 1e-3);
    expect_small(common_drift_, {{population.node + 1}});
    model_.priors.add(problem_, lean_, {{Problem::offset_of(population.node + 2)}});
    for (const Model::Curve& curve : population.curves) add_curve(curve);
    model_.populations.push_back(std::move(population));
  }

  void add_curve(const Model::Curve& curve) {
    const std::uint32_t usual = curve.node + curve.usual;
    problem_.held.insert(problem_.held.end(), {Problem::offset_of(usual), Problem::gain_of(usual)});
    const Families slope = families(0.05, 0.1, 1);
    expect_small(slope, {{curve.usual > 0 ? usual - 1 : usual + 1}});
    expect_small(slope, {{static_cast<std::uint32_t>(curve.node + curve.knots.size())}}, 2);
    // Such curves bend steadily, so it is the change of bend that is penalised from knot to knot.
    expect_smooth(families(0.005, 0.02, 1), curve.node, 3, 1);
    const Families twist = families(0.002, 0.005, 1);
    for (std::uint32_t node = curve.node; node + 3 < curve.node + curve.knots.size(); ++node)
      expect_small(twist, {{node, 1}, {node + 1, -3}, {node + 2, 3}, {node + 3, -1}});
  }

  void add_instrument(std::size_t index) {
    const Instrument& instrument = network_.instruments[index];
    const Model::Population& population = model_.populations[instrument.model];
    Model::Nodes& nodes = model_.instruments.emplace_back();
    nodes.knots_ms = drift_knots(network_, instrument);
    const bool in_a_district =
        network_.all_links.rendezvous[index] > network_.direct_links.rendezvous[index] && has_districts_;
    for (const std::uint32_t k : in_a_district ? instrument.observations : std::span<const std::uint32_t>()) {
      if (network_.observations[k].kind != MeetingKind::kDistrict) continue;
      const std::uint32_t site = network_.observations[k].attendance->site;
      if (std::ranges::find(nodes.sites, site) == nodes.sites.end()) nodes.sites.push_back(site);
    }
    const std::size_t curves = nodes.knots_ms.empty() ? 0 : population.curves.size();
    const std::size_t count = nodes.knots_ms.size() + curves + Model::kTermsOfASite * nodes.sites.size();
    if (count == 0) return;
    nodes.first = problem_.add_block(count);
    nodes.count = count;

    for (std::size_t site = 0; site < nodes.sites.size(); ++site) {
      const std::uint32_t node = nodes.deviation(curves) + Model::kTermsOfASite * site;
      // Few stations say little of their district's mean. A single one also shows no daily cycle to tell an offset by.
      const Site& place = campaign_.meetings.sites[nodes.sites[site]];
      const double scale = instrument.is_reference
                               ? 1
                               : (1 + place.station_m / 5000) * std::sqrt(1 + 1 / static_cast<double>(place.stations));
      model_.priors.add(problem_, site_.offset, {{Problem::offset_of(node)}}, 0,
                        place.stations == 1 ? 1.7 * scale : scale);
      model_.priors.add(problem_, site_.gain, {{Problem::gain_of(node)}}, 0, scale);
      if (instrument.is_reference) stations_[place.district].push_back({node});
      model_.priors.add(problem_, site_cycle_, {{Problem::offset_of(node + 1)}});
      problem_.held.push_back(Problem::gain_of(node + 1));
    }
    if (nodes.knots_ms.empty()) return;

    // The population is of offsets and log gains as the user sees them, not as they differ from each one's start.
    const Line own = model_.start.instruments[index];
    const Line typical = model_.start.models[instrument.model];
    nodes.offset_penalty = problem_.penalties.size();
    model_.priors.add(problem_, population.offsets,
                      {{Problem::offset_of(nodes.first), own.gain / typical.gain},
                       {Problem::offset_of(population.node), -1},
                       {Problem::offset_of(population.node + 2), 0}},
                      -typical.to_true(own.offset));
    model_.priors.add(problem_, population.gains,
                      {{Problem::gain_of(nodes.first)}, {Problem::gain_of(population.node), -1}},
                      std::log(typical.gain / own.gain));
    for (std::size_t curve = 0; curve < curves; ++curve)
      expect_small(deviations_[population.curves[curve].covariate], {{nodes.deviation(curve)}});
    if (nodes.knots_ms.size() < 2) return;

    // Drift is a steady rate for the most part, so it is the change of rate that is penalised from knot to knot.
    const double weeks = (nodes.knots_ms[1] - nodes.knots_ms[0]) / kWeekMs;
    expect_small(drift_rate_, {{nodes.first + 1, 1 / weeks}, {nodes.first, -1 / weeks}, {population.node + 1, -1}});
    expect_smooth(drift_bend_, nodes.first, nodes.knots_ms.size(), std::pow(weeks, 1.5));
  }

  void blend(std::uint32_t k, Terms& terms) const {
    const Observation& observation = network_.observations[k];
    const auto add_between = [&](std::uint32_t first, KnotPlace place) {
      terms.push_back({static_cast<std::uint32_t>(first + place.left), 1 - place.share});
      if (place.share > 0) terms.push_back({static_cast<std::uint32_t>(first + place.right), place.share});
    };

    const Model::Nodes& nodes = model_.instruments[observation.instrument];
    std::span<const Model::Curve> curves;
    if (!nodes.knots_ms.empty()) {
      add_between(nodes.first, nodes.knots_ms.size() == 1
                                   ? KnotPlace{}
                                   : place_among(nodes.knots_ms, static_cast<double>(network_.time_ms(k))));
      curves = model_.populations[network_.instruments[observation.instrument].model].curves;
    }
    for (std::size_t index = 0; index < curves.size(); ++index) {
      const Model::Curve& curve = curves[index];
      const double value = from_pooled(observation.visit().covariates[curve.covariate], curve.is_humid);
      if (std::isnan(value)) {
        terms.push_back({static_cast<std::uint32_t>(curve.node + curve.knots.size())});
        continue;
      }
      const KnotPlace place = place_among(curve.knots, value);
      add_between(curve.node, place);
      terms.push_back({nodes.deviation(index), curve.lever(place.between(place.left, place.right))});
    }
    if (observation.kind != MeetingKind::kDistrict) return;
    const std::size_t site = std::ranges::find(nodes.sites, observation.attendance->site) - nodes.sites.begin();
    const std::uint32_t node = nodes.deviation(curves.size()) + Model::kTermsOfASite * site;
    terms.insert(terms.end(), {{node}, {node + 1, observation.attendance->cycle}});
  }

  const Campaign& campaign_;
  const Network& network_;
  Model& model_;
  Problem& problem_;
  bool has_districts_ = network_.has_districts();
  std::map<std::uint32_t, Terms> stations_;  // The nodes of their sites, by district.
  Families unknown_ = families(10, 3, kInfinity);
  Families common_drift_ = families(0.1, 0.05, kInfinity);
  Priors::Family lean_ = model_.priors.add_family(1, kInfinity);
  Families drift_rate_ = families(0.03, 0.02, 1);
  Families drift_bend_ = families(0.01, 0.005, 1);
  Families site_ = families(0.15, 0.08, 2);
  Priors::Family site_cycle_ = model_.priors.add_family(0.3, 2);
  std::array<Families, kMaxCovariates> deviations_ = {families(0.02, 0.03, 1), families(0.02, 0.03, 1),
                                                      families(0.02, 0.03, 1), families(0.02, 0.03, 1)};
};

}  // namespace

Model::Model(const Campaign& campaign, const Network& network) : start(find_start(network, campaign.settings)) {
  Builder builder(campaign, network, *this);
  builder.add_nodes();
  builder.add_observations();
}

}  // namespace crowdcal::crowd
