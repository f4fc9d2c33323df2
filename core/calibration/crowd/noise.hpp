#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/calibration/crowd/comparison.hpp"
#include "core/calibration/crowd/model.hpp"

namespace crowdcal::crowd {

// How far an observation may lie from its cell's level y. In units of the level, its variance is
//   shape(y) * (repeats / count + lasting + gap * gap_variance),    shape(y) = 1 - s + s (y / typical y)^2,
// with Student's tails. `repeats` is the instrument's scatter within a visit. `lasting` is what no averaging removes:
// the field's variation inside a cell, and the instrument's slow errors. References have both too.
// Pairs reveal only the sum of two variances. Repeats and triples split it where they exist; elsewhere it stays split
// evenly, which is geometric mean regression.
class Noise {
 public:
  Noise(const Network& network, const Model& model, const Evaluation& at, unsigned threads,
        std::vector<Comparison> room = {});

  const std::vector<Comparison>& comparisons() const { return comparisons_; }
  // The part of an observation's variance whose owner only a triple could tell.
  double lasting_variance(std::uint32_t observation) const;

  // Compares every observation with its peers again, and picks for each the mean, with or without its leaps, that they
  // bear out.
  void compare(const Evaluation& at, Problem& problem);
  // Compares, and sets the problem's weights. `independence` has one for each cell.
  void reweigh(const Evaluation& at, std::span<const double> independence, Problem& problem);
  // One step towards the variances that fit the comparisons, of which the fit has used up `parameters` degrees of
  // freedom. Returns how far the typical variance moved, as a log ratio.
  double learn(const Evaluation& at, double parameters);
  // Until now, outliers were only damped: a poor start makes sound observations look wild.
  void reject_outliers() { known_.rejects = true; }
  // Takes over what was learned on other observations of the same instruments.
  void adopt(const Noise& other) { known_ = other.known_; }

 private:
  struct Variances {
    double repeats = 0;
    std::array<double, 2> lasting{};  // In a cell, and in a district.
  };

  struct Knowledge {
    std::vector<Variances> instruments;
    Variances typical;
    std::array<double, 4> gap_variances{};  // By kind of meeting.
    double repeats_share = 1;               // Below 1 where peers share the variation within a visit.
    double least_variance = 0;
    double typical_variance = 1;
    double level_share = 0;
    double typical_level = 1;  // From zero.
    double freedom = 4;
    bool rejects = false;
    bool has_learned = false;
  };

  // The sums over observations from which a step of learning is taken.
  struct Lesson {
    struct Instrument {
      double scatter = 0;  // Within visits.
      double freedom = 0;
      double inverse_counts = 0;  // Over its direct meetings.
      double repeats_lever = 0;
      std::array<double, 2> pull{};  // On its lasting variance, by scope.
      std::array<double, 2> information{};
      std::array<double, 2> evidence{};
    };

    std::vector<Instrument> instruments;
    double voices = 0;
    double direct = 0;    // The voices of direct meetings.
    double observed = 0;  // Their squared standard residuals.
    std::array<double, 4> gap_pull{};
    std::array<double, 4> gap_information{};
    std::array<double, 4> shape{};  // Of x, y, xx and xy, with the level's lever as x and the surprise as y.

    void operator+=(const Lesson& other);
  };

  struct Sums {
    double weight = 0;
    double level = 0;
    double variance = 0;
  };

  double variance_of(const Observation& observation, const Variances& variances) const {
    const double variance = known_.repeats_share / observation.count * variances.repeats +
                            variances.lasting[observation.scope()] +
                            observation.gap * known_.gap_variances[std::to_underlying(observation.kind)];
    return std::max(variance, known_.least_variance);
  }
  double tail_weight(double z_squared) const { return (known_.freedom + 1) / (known_.freedom + z_squared); }
  double trust(double z_squared) const;
  void set_variances(std::size_t cell, const Evaluation& at);
  void compare_cell(std::size_t cell, const Evaluation& at, Problem& problem, std::vector<Sums>& sums_after);
  void compare(std::size_t cell, const Evaluation& at, Problem& problem, std::vector<Sums>& sums_after);
  void set_weights(std::size_t cell, const Evaluation& at, double independence, Problem& problem) const;
  void learn_repeats(const Lesson& lesson);
  void learn_lasting(std::size_t scope, const Lesson& lesson);
  void make_room_for_repeats(const Lesson& lesson);
  void learn_shape(const Evaluation& at, const Lesson& lesson);
  void learn_tails();
  template <class Value>
  std::vector<double> poll(Value value) const;
  Lesson study(std::size_t first, std::size_t last, const Evaluation& at, double overfit) const;

  const Network& network_;
  const Start& start_;
  unsigned threads_;
  std::vector<Comparison> comparisons_;

  // For each instrument, how much each of its observations counts in what all share. None sets that by sheer volume.
  std::vector<double> voices_;
  double zero_level_;
  Knowledge known_;
};

}  // namespace crowdcal::crowd
