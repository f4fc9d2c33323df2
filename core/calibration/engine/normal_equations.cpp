#include "core/calibration/engine/normal_equations.hpp"

#include <Eigen/Core>

#include <algorithm>
#include <utility>

#include "core/calibration/engine/factorisation.hpp"
#include "core/support/parallel.hpp"
#include "core/support/random.hpp"

namespace crowdcal {
namespace {

// Several right-hand sides share each pass over the observations.
constexpr int kLanes = 8;
using Terms = std::span<const Problem::Term>;
using One = Eigen::Array<double, 1, 1>;
using Pair = Eigen::Array<double, 2, 1>;
using Batch = Eigen::Array<double, kLanes, 1>;

constexpr int kIterationsBeforeForming = 6;  // Fewer if the tolerance is tight.
constexpr int kIterationsBeforeFactorising = 150;
constexpr int kMostIterations = 3000;

template <class Value>
Value dot(const std::vector<Value>& a, const std::vector<Value>& b) {
  Value sum = Value::Zero();
  for (std::size_t index = 0; index < a.size(); ++index) sum += a[index] * b[index];
  return sum;
}

template <class Value>
Value ratio(const Value& above, const Value& below) {
  return (below > 0).select(above / below, Value::Zero());
}

Batch random_signs(std::size_t batch, std::size_t index) {
  const std::uint64_t bits = scramble(scramble(batch + 1) + index);
  return Batch::NullaryExpr(
      [&](Eigen::Index lane) { return static_cast<double>(static_cast<int>(bits >> lane & 2) - 1); });
}

template <class Value>
std::vector<double> lane_of(const std::vector<Value>& values, int lane) {
  std::vector<double> one(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) one[index] = values[index][lane];
  return one;
}

}  // namespace

// J' W (change - what the cells' levels absorb of it), where change(k, its terms, level, gain slope) is in observation
// k's units.
template <class Value, class Change>
std::vector<Value> NormalEquations::gather(Change change) const {
  const Ranges ranges(problem_.cells(), problem_.terms.size() / (4 * problem_.parameters() + 1));
  return ranges.sum(options_.threads, [&](std::size_t first_cell, std::size_t last_cell) {
    std::vector<Value> sums(problem_.parameters(), Value::Zero());
    // Plain pointers, or every store would make the compiler load each vector's address again.
    Value* const sum = sums.data();
    const double* const weights = problem_.weights.data();
    const double* const gains = at_.gains.data();
    const std::uint32_t* const term_start = problem_.term_start.data();
    const Problem::Term* const terms = problem_.terms.data();
    const Problem::Link link = problem_.link;
    std::vector<Value> room;
    for (std::size_t cell = first_cell; cell < last_cell; ++cell) {
      const std::size_t first = problem_.cell_start[cell];
      const std::size_t last = problem_.cell_start[cell + 1];
      const double level = at_.levels[cell];
      const auto terms_of = [&](std::size_t k) { return std::span(terms + term_start[k], terms + term_start[k + 1]); };
      if (room.size() < last - first) room.resize(last - first);
      Value* const changes = room.data();
      Value absorbed = Value::Zero();
      for (std::size_t k = first; k < last; ++k) {
        changes[k - first] = change(k, terms_of(k), level, Problem::gain_slope(link, level, gains[k]));
        absorbed += weights[k] * gains[k] * changes[k - first];
      }
      absorbed *= at_.level_variances[cell];
      for (std::size_t k = first; k < last; ++k) {
        const Value left = weights[k] * (changes[k - first] - gains[k] * absorbed);
        const double slope = Problem::gain_slope(link, level, gains[k]);
        for (const Problem::Term term : terms_of(k)) {
          sum[Problem::offset_of(term.index)] += term.share * left;
          sum[Problem::gain_of(term.index)] += (term.share * slope) * left;
        }
      }
    }
    return sums;
  });
}

NormalEquations::NormalEquations(const Problem& problem, std::span<const double> parameters, const Evaluation& at,
                                 Options options)
    : problem_(problem),
      at_(at),
      options_(std::move(options)),
      damping_(problem.parameters()),
      is_free_(problem.parameters(), 1),
      block_inverse_(problem.block_start) {
  follow(parameters);
  add_diagonal_blocks();
  for (const std::uint32_t index : problem.held) is_free_[index] = 0;
  for (const std::uint32_t index : options_.held) is_free_[index] = 0;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const bool pressed =
        !problem.lower_bounds.empty() && parameters[index] <= problem.lower_bounds[index] && descent_[index] <= 0;
    double& diagonal = block_inverse_.at(index, index);
    if (pressed || !(diagonal > 0)) is_free_[index] = 0;
    damping_[index] = options_.damping * diagonal;
    diagonal += damping_[index];
  }
  block_inverse_.invert(is_free_);
  options_.factorise = options_.factorise || Factorisation::is_cheap(*this);
}

NormalEquations::~NormalEquations() = default;

void NormalEquations::follow(std::span<const double> parameters) {
  descent_ = lane_of(gather<One>([&](std::size_t k, Terms /*terms*/, double level, double /*slope*/) {
                       return One(problem_.values[k] - at_.offsets[k] - at_.gains[k] * level);
                     }),
                     0);
  for (const Problem::Penalty& penalty : problem_.penalties) {
    const double pull = penalty.weight * deviation(penalty, parameters);
    for (const Problem::Term& term : penalty.terms) descent_[term.index] -= term.share * pull;
  }
}

const FormedMatrix& NormalEquations::formed() const {
  if (!options_.pattern) options_.pattern = std::make_shared<Pattern>(problem_);
  if (!formed_) formed_.emplace(problem_, at_, options_.pattern, options_.threads);
  return *formed_;
}

void NormalEquations::form_if_it_pays() const {
  constexpr double kMostMeetingsOfATerm = 6;
  if (formed_) return;
  const auto terms = static_cast<double>(problem_.terms.size());
  if (!options_.pattern && Pattern::meetings_in(problem_) < kMostMeetingsOfATerm * terms)
    options_.pattern = std::make_shared<Pattern>(problem_);
  if (options_.pattern && options_.pattern->pairs.size() < problem_.terms.size()) formed();
}

BlockDiagonal NormalEquations::diagonal_blocks(std::size_t first_cell, std::size_t last_cell) const {
  BlockDiagonal blocks = block_inverse_;
  for (std::size_t cell = first_cell; cell < last_cell; ++cell) {
    for (std::size_t k = problem_.cell_start[cell]; k < problem_.cell_start[cell + 1]; ++k) {
      const double absorbed = problem_.weights[k] * at_.gains[k] * at_.gains[k] * at_.level_variances[cell];
      const double weight = problem_.weights[k] * std::max(1 - absorbed, 1e-12);
      const double slope = Problem::gain_slope(problem_.link, at_.levels[cell], at_.gains[k]);
      for (const Problem::Term& a : problem_.terms_of(k)) {
        for (const Problem::Term& b : problem_.terms_of(k)) {
          const std::size_t row = Problem::offset_of(a.index);
          const std::size_t column = Problem::offset_of(b.index);
          if (!blocks.same_block(row, column)) continue;
          const double product = weight * a.share * b.share;
          double* const upper = &blocks.at(row, column);
          double* const lower = &blocks.at(row + 1, column);
          upper[0] += product;
          upper[1] += product * slope;
          lower[0] += product * slope;
          lower[1] += product * slope * slope;
        }
      }
    }
  }
  return blocks;
}

void NormalEquations::add_diagonal_blocks() {
  BlockDiagonal& blocks = block_inverse_;
  blocks =
      Ranges(problem_.cells(), problem_.terms.size() / (2 * blocks.entries() + 1))
          .sum(options_.threads, [&](std::size_t first, std::size_t last) { return diagonal_blocks(first, last); });
  for (const Problem::Penalty& penalty : problem_.penalties) {
    // A penalty over many blocks, such as one on a mean, would cost the square of their number to search for pairs.
    const bool wide = penalty.terms.size() > 16;
    for (const Problem::Term& a : penalty.terms) {
      for (const Problem::Term& b : wide ? std::span(&a, 1) : std::span(penalty.terms)) {
        if (blocks.same_block(a.index, b.index)) blocks.at(a.index, b.index) += penalty.weight * a.share * b.share;
      }
    }
  }
}

template <class Value>
void NormalEquations::multiply(const std::vector<Value>& in, std::vector<Value>& out) const {
  // Inlined by force: this is the innermost loop of every fit.
  const auto change_of = [values = in.data()](std::size_t /*k*/, Terms terms, double /*level*/,
                                              double slope) __attribute__((always_inline)) {
    Value change = Value::Zero();
    for (const Problem::Term& term : terms) {
      change += term.share * (values[Problem::offset_of(term.index)] + slope * values[Problem::gain_of(term.index)]);
    }
    return change;
  };
  out = formed_ ? formed_->times(in, options_.threads) : gather<Value>(change_of);
  for (std::size_t index = 0; index < in.size(); ++index) out[index] += damping_[index] * in[index];
  for (const Problem::Penalty& penalty : problem_.penalties) {
    Value change = Value::Zero();
    for (const Problem::Term& term : penalty.terms) change += term.share * in[term.index];
    for (const Problem::Term& term : penalty.terms) out[term.index] += penalty.weight * term.share * change;
  }
}

// Gram-Schmidt under H, from one product with all the directions.
template <class Lanes>
void NormalEquations::prepare_slow_directions() const {
  const int count = std::min<int>(problem_.slow_directions.size(), Lanes::SizeAtCompileTime);
  std::vector<Lanes> directions(is_free_.size(), Lanes::Zero());
  for (std::size_t index = 0; index < directions.size(); ++index) {
    for (int lane = 0; lane < count; ++lane)
      directions[index][lane] = is_free_[index] * problem_.slow_directions[lane][index];
  }
  std::vector<Lanes> products;
  multiply(directions, products);
  const Lanes lengths = dot(directions, products);
  for (int lane = 0; lane < count; ++lane) {
    Lanes shared = Lanes::Zero();
    for (std::size_t index = 0; index < directions.size(); ++index) shared += directions[index][lane] * products[index];
    if (!(shared[lane] > 1e-6 * lengths[lane] && lengths[lane] > 0)) continue;
    for (double& entry : slow_directions_.emplace_back(lane_of(directions, lane))) entry /= std::sqrt(shared[lane]);
    shared /= double{shared[lane]};
    for (std::size_t index = 0; index < directions.size(); ++index) {
      directions[index] -= double{directions[index][lane]} * shared;
      products[index] -= double{products[index][lane]} * shared;
    }
  }
}

template <class Value>
void NormalEquations::precondition(const std::vector<Value>& in, std::vector<Value>& out) const {
  block_inverse_.multiply(in, out);
  for (const std::vector<double>& direction : slow_directions_) {
    Value along = Value::Zero();
    for (std::size_t index = 0; index < in.size(); ++index) along += direction[index] * in[index];
    for (std::size_t index = 0; index < in.size(); ++index) out[index] += direction[index] * along;
  }
}

// Preconditioned conjugate gradients from zero. Returns whether they converged.
template <class Value>
bool NormalEquations::iterate(const std::vector<Value>& right, double tolerance, int iterations,
                              std::vector<Value>& x) const {
  if (options_.pattern) form_if_it_pays();
  if (!std::exchange(has_directions_, true) && !problem_.slow_directions.empty())
    problem_.slow_directions.size() <= 2 ? prepare_slow_directions<Pair>() : prepare_slow_directions<Batch>();
  x.assign(right.size(), Value::Zero());
  std::vector<Value> residual = right;
  std::vector<Value> direction = x;
  std::vector<Value> work = x;
  precondition(residual, direction);
  Value norm = dot(residual, direction);
  const Value goal = tolerance * tolerance * norm;

  for (int iteration = 0; iteration < iterations && (norm > goal).any(); ++iteration) {
    if (iteration == kIterationsBeforeForming || (iteration == 2 && tolerance < 0.01)) form_if_it_pays();
    multiply(direction, work);
    const Value length = ratio(norm, dot(direction, work));
    for (std::size_t index = 0; index < x.size(); ++index) {
      x[index] += length * direction[index];
      residual[index] -= length * work[index];
    }
    precondition(residual, work);
    const Value last_norm = std::exchange(norm, dot(residual, work));
    const Value kept = ratio(norm, last_norm);
    for (std::size_t index = 0; index < x.size(); ++index) direction[index] = work[index] + kept * direction[index];
  }
  return !(norm > goal).any();
}

template <class Value>
std::vector<Value> NormalEquations::solve(const std::vector<Value>& right, double tolerance) const {
  std::vector<Value> x(right.size());
  if (!options_.factorise && iterate(right, tolerance, kIterationsBeforeFactorising, x)) return x;
  if (!std::exchange(factor_tried_, true)) factor_ = Factorisation::of(*this);
  if (factor_ == nullptr) {
    iterate(right, tolerance, kMostIterations, x);
    return x;
  }
  for (int lane = 0; lane < Value::SizeAtCompileTime; ++lane) {
    const std::vector<double> solved = factor_->solve(lane_of(right, lane));
    for (std::size_t index = 0; index < x.size(); ++index) x[index][lane] = solved[index];
  }
  return x;
}

std::vector<double> NormalEquations::step(const std::vector<double>& descent, double tolerance) const {
  return lane_of(solve(std::vector<One>(descent.begin(), descent.end()), tolerance), 0);
}

// Shaking every observation and penalty by its own standard deviation gives a right-hand side of covariance H, whose
// solution has covariance H^-1 (Papandreou and Yuille's perturbation sampler).
std::vector<NormalEquations::Draw> NormalEquations::draws(std::size_t count) const {
  constexpr double kTolerance = 1e-4;  // Tight, because the directions that the data leaves open converge last.
  const std::size_t batches = (count + kLanes - 1) / kLanes;
  std::vector<Draw> draws(batches * kLanes);
  for (std::size_t batch = 0; batch < batches; ++batch) {
    std::vector<Batch> right =
        gather<Batch>([&](std::size_t k, Terms /*terms*/, double /*level*/, double /*slope*/) -> Batch {
          return random_signs(batch, k) * (problem_.weights[k] > 0 ? 1 / std::sqrt(problem_.weights[k]) : 0);
        });
    std::size_t shaken = problem_.values.size();
    for (const Problem::Penalty& penalty : problem_.penalties) {
      const Batch shake = std::sqrt(penalty.weight) * random_signs(batch, shaken++);
      for (const Problem::Term& term : penalty.terms) right[term.index] += term.share * shake;
    }
    const std::vector<Batch> error = solve(right, kTolerance);
    std::vector<Batch> inherited(error.size());
    block_inverse_.multiply(right, inherited);
    for (std::size_t index = 0; index < error.size(); ++index) inherited[index] = error[index] - inherited[index];
    for (int lane = 0; lane < kLanes; ++lane)
      draws[batch * kLanes + lane] = {lane_of(error, lane), lane_of(inherited, lane)};
  }
  return draws;
}

}  // namespace crowdcal
