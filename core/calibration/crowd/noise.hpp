#pragma once

#include <array>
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
  Noise(const Network& network, const Model& model, const Evaluation& at, unsigned threads);

  const std::vector<Comparison>& comparisons() const { return comparisons_; }
  // The part of an observation's variance whose owner only a triple could tell.
  double lasting_variance(std::uint32_t observation) const;

  // Compares every observation with its peers again, and picks for each the mean, with or without its leaps, that they
  // bear out.
  void compare(const Evaluation& at, Problem& problem);
  // One step towards the variances that fit the comparisons, of which the fit has used up `parameters` degrees of
  // freedom. Returns how far the typical variance moved, as a log ratio.
  double learn(const Evaluation& at, double parameters);
  // Until now, outliers were only damped: a poor start makes sound observations look wild.
  void reject_outliers() { rejects_ = true; }

 private:
  struct Variances {
    double repeats = 0;
    std::array<double, 2> lasting{};  // In a cell, and in a district.
  };

  struct Sums {
    double weight = 0;
    double level = 0;
    double variance = 0;
  };

  double variance_of(const Observation& observation, const Variances& variances) const;
  double tail_weight(double z_squared) const;
  double trust(double z_squared) const;
  void set_variances(std::size_t cell, const Evaluation& at);
  void compare_cell(std::size_t cell, const Evaluation& at, Problem& problem, std::vector<Sums>& sums_after);
  void set_emphasis(std::size_t cell);
  void learn_repeats(const Evaluation& at);
  void learn_lasting(std::size_t in_scope, const std::vector<double>& surprise);
  void make_room_for_repeats();
  void learn_gaps(const std::vector<double>& surprise);
  void learn_shape(const Evaluation& at, const std::vector<double>& surprise);
  void learn_tails();

  const Network& network_;
  const Start& start_;
  unsigned threads_;
  std::vector<Comparison> comparisons_;
  std::vector<double> say_;  // How much each observation counts among its cell's peers.

  std::vector<Variances> instruments_;
  Variances typical_;
  std::array<double, 4> gap_variances_{};  // By kind of meeting.
  double repeats_share_ = 1;               // Below 1 where peers share the variation within a visit.
  double least_variance_ = 0;
  double typical_variance_ = 1;
  double level_share_ = 0;
  double zero_level_;
  double typical_level_ = 1;  // From zero.
  double freedom_ = 4;
  bool rejects_ = false;
  bool is_first_lesson_ = true;
};

}  // namespace crowdcal::crowd
