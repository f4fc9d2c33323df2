#include "core/field/pursuit.hpp"

#include <Eigen/Core>

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

constexpr double kNegligible = 1e-13;   // Of the target's energy. Working on A'A leaves about this much rounding.
constexpr double kLeastNovelty = 1e-9;  // The share of an atom's energy that must lie outside the span of the others.
constexpr std::size_t kMostAtomsToExchange = 16;  // A sweep of exchanges costs the cube of their number.

Eigen::Map<Eigen::ArrayXd> as_array(std::vector<double>& values) { return {values.data(), std::ssize(values)}; }
Eigen::Map<const Eigen::ArrayXd> as_array(const double* values, std::size_t size) {
  return {values, static_cast<Eigen::Index>(size)};
}

}  // namespace

// The span of the atoms chosen so far, by Gram-Schmidt on inner products alone.
class Pursuit::Span {
 public:
  Span(Pursuit& pursuit, std::span<const double> target)
      : pursuit_(&pursuit),
        correlations_(pursuit.correlate(target)),
        novelties_(pursuit.norms_),
        negligible_(kNegligible * std::inner_product(target.begin(), target.end(), target.begin(), 0.0)) {}

  const std::vector<std::uint32_t>& atoms() const { return atoms_; }
  bool explains_more_than(const Span& other) const { return explained_ > other.explained_ + negligible_; }

  // What the atom would explain. Matching pursuit underrates that: it forgets that part of the atom is already spanned.
  double promise(std::uint32_t atom, bool exact) const {
    const double norm = pursuit_->norms_[atom];
    if (!(novelties_[atom] > kLeastNovelty * norm)) return 0;
    return square(correlations_[atom]) / (exact ? novelties_[atom] : norm);
  }

  void add(std::uint32_t atom) {
    if (promise(atom, true) <= negligible_) return;
    const std::size_t size = novelties_.size();
    const double length = std::sqrt(novelties_[atom]);
    const std::vector<double>& column = pursuit_->gram_column(atom);
    overlaps_.append_range(column);
    auto overlap = as_array(overlaps_).tail(static_cast<Eigen::Index>(size));
    for (std::size_t k = 0; k < atoms_.size(); ++k) {
      overlap -= overlaps_[k * size + atom] * as_array(&overlaps_[k * size], size);
    }
    overlap /= length;
    along_.push_back(correlations_[atom] / length);
    explained_ += square(along_.back());
    as_array(correlations_) -= along_.back() * overlap;
    as_array(novelties_) -= overlap.square();
    atoms_.push_back(atom);
  }

  // Of atoms that do equally well, the first is taken.
  void grow_to(std::size_t count, bool exact) {
    while (atoms_.size() < count) {
      std::optional<std::uint32_t> best;
      double most = 0;
      for (std::uint32_t atom = 0; atom < novelties_.size(); ++atom) {
        const double offered = promise(atom, exact);
        if (offered <= most + negligible_) continue;
        most = offered;
        best = atom;
      }
      if (!best) return;
      add(*best);
    }
  }

  Code code() const {
    Code code{atoms_, along_};
    const std::size_t size = novelties_.size();
    for (std::size_t k = atoms_.size(); k-- > 0;) {
      for (std::size_t later = k + 1; later < atoms_.size(); ++later) {
        code.weights[k] -= overlaps_[k * size + atoms_[later]] * code.weights[later];
      }
      code.weights[k] /= overlaps_[k * size + atoms_[k]];
    }
    return code;
  }

 private:
  Pursuit* pursuit_;
  std::vector<double> correlations_;  // For each atom, with what is left of the target.
  std::vector<double> novelties_;     // For each atom, its squared distance from the span.
  double negligible_;
  double explained_ = 0;
  std::vector<std::uint32_t> atoms_;
  std::vector<double> overlaps_;  // For each orthonormal direction, its inner product with every atom.
  std::vector<double> along_;     // And with the target.
};

void Pursuit::add_row(std::span<const double> values, double scale) {
  matrix_.append_range(values);
  auto row = as_array(matrix_).tail(static_cast<Eigen::Index>(atoms_));
  row *= scale;
  as_array(norms_) += row.square();
}

std::vector<double> Pursuit::correlate(std::span<const double> target) const {
  std::vector<double> sums(atoms_);
  for (std::size_t row = 0; row < target.size(); ++row) {
    as_array(sums) += target[row] * as_array(&matrix_[row * atoms_], atoms_);
  }
  return sums;
}

const std::vector<double>& Pursuit::gram_column(std::uint32_t atom) {
  if (gram_[atom].empty()) {
    std::vector<double> column(rows());
    for (std::size_t row = 0; row < column.size(); ++row) column[row] = matrix_[row * atoms_ + atom];
    gram_[atom] = correlate(column);
  }
  return gram_[atom];
}

Code Pursuit::match(std::span<const double> target, std::size_t count) {
  Span span(*this, target);
  span.grow_to(count, false);
  return span.code();
}

Code Pursuit::search(std::span<const double> target, std::size_t count, std::size_t breadth, const Code& start) {
  const Span empty(*this, target);
  Span best = empty;
  Span trial = empty;
  // Tries these atoms, but for the one at `left_out`, with the best that can be added to them.
  const auto improves = [&](std::span<const std::uint32_t> atoms, std::size_t left_out) {
    trial = empty;
    for (std::size_t k = 0; k < atoms.size(); ++k) {
      if (k != left_out) trial.add(atoms[k]);
    }
    trial.grow_to(count, true);
    if (!trial.explains_more_than(best)) return false;
    std::swap(best, trial);
    return true;
  };
  improves(start.atoms, count);
  if (!start.atoms.empty()) improves({}, count);

  const bool explores = count > 1 && count <= kMostAtomsToExchange;
  std::vector<std::uint32_t> firsts(breadth > 1 && explores ? atoms_ : 0);
  std::ranges::iota(firsts, 0);
  std::ranges::sort(firsts, {}, [&](std::uint32_t atom) { return std::pair(-empty.promise(atom, true), atom); });
  for (std::size_t k = 0; k < std::min(breadth, firsts.size()); ++k) improves({&firsts[k], 1}, count);

  constexpr int kMostSweeps = 8;
  bool improved = explores;
  for (int sweep = 0; sweep < kMostSweeps && improved; ++sweep) {
    improved = false;
    for (std::size_t k = 0; k < best.atoms().size(); ++k) improved = improves(best.atoms(), k) || improved;
  }
  return best.code();
}

}  // namespace crowdcal
