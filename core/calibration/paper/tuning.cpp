#include "core/calibration/paper/tuning.hpp"

#include <algorithm>

#include "core/calibration/paper/informed.hpp"
#include "core/support/parallel.hpp"
#include "core/support/random.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kFolds = 4;
constexpr double kRoughly = 1e-4;

// A copy of some scenes, less one fold of their entries and known levels.
struct Fold {
  struct HiddenEntry {
    std::uint32_t row = 0;
    SensedMatrix::Entry entry;
  };

  SensedMatrix matrix;
  std::vector<HiddenEntry> entries;
  std::vector<ColumnEntry> levels;
  Estimate in_cal;
};

// Only what has company is hidden, since calibration is about agreement, unless nothing of its kind has any.
Fold make_fold(const SensedMatrix& matrix, std::size_t fold, double scene_share) {
  bool entries_meet = false;
  bool references_meet = false;
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    entries_meet = entries_meet || matrix.is_rendezvous(row);
    references_meet = references_meet || (matrix.is_rendezvous(row) && matrix.is_known(row));
  }
  Fold made{{.weights = matrix.weights, .dictionary = matrix.dictionary}};
  Random random(1);
  std::size_t known_rows = 0;
  for (std::size_t scene = 0; scene < matrix.scenes(); ++scene) {
    if (scene > 0 && !random.chance(scene_share)) continue;
    for (const std::uint32_t row : matrix.rows_of(scene)) {
      const bool meets = matrix.is_rendezvous(row);
      const bool hides_level = matrix.is_known(row) && (meets || !references_meet) && known_rows++ % kFolds == fold;
      // At most one entry of a row is hidden, so that the rest can predict it.
      const std::size_t slots = std::max(matrix.row(row).size(), 2 * kFolds);
      const std::size_t hidden = (random.below(slots) + 2 * fold) % slots;
      for (std::size_t k = 0; k < matrix.row(row).size(); ++k) {
        if (!hides_level && (meets || !entries_meet) && k == hidden) {
          made.entries.push_back({made.matrix.rows(), matrix.row(row)[k]});
        } else {
          made.matrix.entries.push_back(matrix.row(row)[k]);
        }
      }
      if (hides_level) made.levels.push_back({made.matrix.rows(), matrix.known[row]});
      made.matrix.close_row(hides_level ? kMissing : matrix.known[row], matrix.dictionary_rows[row]);
    }
    made.matrix.close_scene();
  }
  return made;
}

class Tuner {
 public:
  Tuner(const SensedMatrix& matrix, const Priors& priors, const RunOptions& options)
      : options_(options), rough_(rough_line(matrix, priors)) {
    constexpr double kEnoughEntries = 20'000;
    constexpr double kEnoughPerColumn = 100;
    constexpr double kEnoughForOneFold = 5'000;
    const auto entries = static_cast<double>(std::max<std::size_t>(matrix.entries.size(), 1));
    scene_share_ = std::min(1.0, std::max(kEnoughEntries, kEnoughPerColumn * matrix.columns()) / entries);
    for (std::size_t fold = 0; fold < (entries < kEnoughForOneFold ? kFolds : 1); ++fold) {
      Fold& made = folds_.emplace_back(make_fold(matrix, fold, scene_share_));
      made.in_cal =
          minimise_in_cal(Objective(made.matrix, {.datasheet = priors.datasheet, .unit_gain = priors.unit_gain}),
                          {kRoughly, options.stop, options.threads});
    }
    for (const SensedMatrix::Entry& entry : matrix.entries) mean_level_ += entry.value / rough_.gain / entries;
  }

  // Sets the member to the best of the candidates, which are in order of how much they assume.
  template <class Value>
  void choose(Priors& priors, Value Priors::* member, const std::vector<Value>& candidates) const {
    constexpr double kClearlyLess = 0.98;
    std::vector<double> errors(candidates.size());
    parallel_for(candidates.size(), options_.threads, [&](std::size_t k) {
      Priors trial = priors;
      trial.*member = candidates[k];
      errors[k] = held_out_error(trial);
    });
    std::size_t best = 0;
    for (std::size_t k = 1; k < errors.size(); ++k) {
      if (errors[k] < kClearlyLess * errors[best] - 1e-7 * mean_level_) best = k;
    }
    priors.*member = candidates[best];
  }

 private:
  // The mean absolute error of the entries plus that of the reference values, in the references' unit. The entries
  // alone would not notice a scale that all sensors have wrong.
  double held_out_error(Priors priors) const {
    priors.mu *= scene_share_;
    double error = 0;
    for (const Fold& fold : folds_) {
      const MatrixFit fit =
          fit_informed(fold.matrix, priors, {.tolerance = kRoughly, .stop = options_.stop, .in_cal = &fold.in_cal});
      const auto level = [&](std::uint32_t row) { return std::isnan(fit.levels[row]) ? mean_level_ : fit.levels[row]; };
      for (const auto& [row, entry] : fold.entries) {
        const Line& line = fit.lines[entry.column];
        error += std::abs(line.offset + line.gain * level(row) - entry.value) / rough_.gain /
                 static_cast<double>(fold.entries.size());
      }
      for (const auto& [row, known] : fold.levels) {
        error += std::abs(level(row) - known) / static_cast<double>(fold.levels.size());
      }
    }
    return error;
  }

  const RunOptions& options_;
  Line rough_;
  double scene_share_ = 1;
  double mean_level_ = 0;
  std::vector<Fold> folds_;
};

std::vector<double> times(double unit, std::vector<double> factors) {
  for (double& factor : factors) factor *= unit;
  return factors;
}

}  // namespace

// The candidates follow the data's unit and size: lambda is weighed against what one reading says of a level, and mu
// against what all readings say of the mean offset.
Priors choose_priors(const SensedMatrix& matrix, Priors priors, OpenChoices open, const RunOptions& options) {
  if (!open.mu && !open.lambda && !open.atoms) return priors;
  double total_weight = 0;
  for (const SensedMatrix::Entry& entry : matrix.entries) total_weight += matrix.weights[entry.column];
  total_weight = total_weight > 0 ? total_weight : 1;
  const double one_reading = square(rough_line(matrix, priors).gain) * total_weight /
                             static_cast<double>(std::max<std::size_t>(matrix.entries.size(), 1));
  const std::vector<double> lambdas = times(one_reading, {1e-4, 1e-3, 1e-2, 0.1, 1, 10});
  std::vector<double> mus = times(total_weight, {1e-6, 1e-4, 1e-2, 1, 100});
  // In a large network the references are so small a share that the last but one already holds the mean, and the last
  // would only stall conjugate gradients.
  constexpr std::size_t kLargeNetwork = 150;
  if (matrix.columns() > kLargeNetwork) mus.pop_back();
  if (open.lambda) priors.lambda = lambdas[3];
  if (open.mu) priors.mu = mus[0];

  const Tuner tuner(matrix, priors, options);
  options.report("choosing weights", 0);
  if (open.atoms) tuner.choose(priors, &Priors::atoms, {1, 2, 3, 5, 8});
  if (open.lambda) tuner.choose(priors, &Priors::lambda, lambdas);
  if (open.mu) tuner.choose(priors, &Priors::mu, mus);
  options.report("choosing weights", 1);
  return priors;
}

}  // namespace crowdcal
