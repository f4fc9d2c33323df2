#include <Eigen/LU>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "core/calibration/engine/minimise.hpp"
#include "core/calibration/engine/normal_equations.hpp"
#include "core/data/basics.hpp"
#include "core/support/random.hpp"

namespace crowdcal {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Link = Problem::Link;

// The obvious solver: the levels are unknowns like any other, after the parameters, and the Jacobian is numerical.
class DenseModel {
 public:
  DenseModel(const Problem& problem, std::vector<double> parameters, const std::vector<double>& levels)
      : problem_(problem), unknowns_(std::move(parameters)) {
    unknowns_.append_range(levels);
  }

  VectorXd residuals() const {
    std::vector<double> all;
    for (std::size_t cell = 0; cell < problem_.cells(); ++cell) {
      for (std::size_t k = problem_.cell_start[cell]; k < problem_.cell_start[cell + 1]; ++k) {
        double offset = 0;
        double blend = 0;
        for (const Problem::Term& term : problem_.terms_of(k)) {
          offset += term.share * unknowns_[2 * term.index];
          blend += term.share * unknowns_[2 * term.index + 1];
        }
        const double gain = problem_.link == Link::kLog ? std::exp(blend) : 1 + blend;
        const double level = unknowns_[problem_.parameters() + cell];
        all.push_back(std::sqrt(problem_.weights[k]) * (offset + gain * level - problem_.values[k]));
      }
    }
    for (const Problem::Penalty& penalty : problem_.penalties) {
      double sum = -penalty.target;
      for (const Problem::Term& term : penalty.terms) sum += term.share * unknowns_[term.index];
      all.push_back(std::sqrt(penalty.weight) * sum);
    }
    return Eigen::Map<VectorXd>(all.data(), std::ssize(all));
  }

  // With a column of zeros for whatever is held or known.
  MatrixXd jacobian() {
    constexpr double kNudge = 1e-5;
    MatrixXd columns = MatrixXd::Zero(residuals().size(), std::ssize(unknowns_));
    for (std::size_t index = 0; index < unknowns_.size(); ++index) {
      if (is_fixed(index)) continue;
      const double value = unknowns_[index];
      unknowns_[index] = value + kNudge;
      const VectorXd above = residuals();
      unknowns_[index] = value - kNudge;
      columns.col(static_cast<Eigen::Index>(index)) = (above - residuals()) / (2 * kNudge);
      unknowns_[index] = value;
    }
    return columns;
  }

  VectorXd gradient() { return jacobian().transpose().lazyProduct(residuals()); }

  MatrixXd covariance() {
    const MatrixXd columns = jacobian();
    MatrixXd matrix = columns.transpose().lazyProduct(columns);
    for (Eigen::Index index = 0; index < matrix.rows(); ++index) {
      if (is_fixed(index)) matrix(index, index) = 1e30;
    }
    return matrix.inverse();
  }

  VectorXd step() { return -covariance().lazyProduct(gradient()); }

 private:
  bool is_fixed(std::size_t index) const {
    if (index < problem_.parameters()) return std::ranges::count(problem_.held, index) > 0;
    return !problem_.known_levels.empty() && !std::isnan(problem_.known_levels[index - problem_.parameters()]);
  }

  const Problem& problem_;
  std::vector<double> unknowns_;
};

struct Network {
  Link link = Link::kLog;
  std::uint32_t sensors = 6;
  std::size_t cells = 30;
  std::uint32_t crowd = 3;  // Sensors in each cell.
  double noise = 0.05;
  std::uint64_t seed = 1;
};

// Each sensor blends two nodes, as a drifting one does. Some cells hold a reference and some have a known level.
Problem make_problem(const Network& network) {
  Random random(network.seed);
  Problem problem{.link = network.link};
  std::vector<double> truth(4 * network.sensors);
  for (double& parameter : truth) parameter = random.normal(0, 0.2);
  Problem::Penalty mean{.target = 0.1, .weight = 3};
  for (std::uint32_t sensor = 0; sensor < network.sensors; ++sensor) {
    const std::uint32_t node = problem.add_block(2);
    for (const std::uint32_t index : {Problem::offset_of(node), Problem::gain_of(node)}) {
      problem.penalties.push_back({{{index, 1}, {index + 2, -1}}, 0, 0.5});
    }
    mean.terms.push_back({Problem::gain_of(node), 1.0 / network.sensors});
  }
  problem.penalties.push_back(mean);
  problem.held = {Problem::gain_of(1)};
  for (std::size_t cell = 0; cell < network.cells; ++cell) {
    const double level = random.uniform(0, 3);
    const std::size_t first = random.below(network.sensors);
    for (std::uint32_t member = 0; member < network.crowd; ++member) {
      const auto node = static_cast<std::uint32_t>(2 * ((first + member) % network.sensors));
      const double late = random.uniform();
      const double offset = std::lerp(truth[2 * node], truth[2 * node + 2], late);
      const double gain = 1 + std::lerp(truth[2 * node + 1], truth[2 * node + 3], late);
      problem.add_observation(offset + gain * level + random.normal(0, network.noise), random.uniform(0.5, 2),
                              std::array<Problem::Term, 2>{{{node, 1 - late}, {node + 1, late}}});
    }
    if (cell % 5 == 0) problem.add_observation(level, 2, {});
    problem.known_levels.push_back(cell % 7 == 3 ? level : kMissing);
    problem.close_cell();
  }
  return problem;
}

// The first of each pair is small enough for the dense factor, and the second is crowded, so it takes gradients.
const std::array kNetworks = {Network{.link = Link::kLog}, Network{.link = Link::kLog, .sensors = 24, .crowd = 22},
                              Network{.link = Link::kLinear},
                              Network{.link = Link::kLinear, .sensors = 24, .crowd = 22}};

TEST(Engine, StepsAsTheDenseSolverDoes) {
  for (const Network& network : kNetworks) {
    const Problem problem = make_problem(network);
    const std::vector<double> parameters(problem.parameters(), 0.1);
    const Evaluation at = evaluate(problem, parameters);
    DenseModel dense(problem, parameters, at.levels);
    EXPECT_NEAR(at.cost, dense.residuals().squaredNorm(), 1e-10);
    const VectorXd expected = dense.step();
    for (const bool factorise : {false, true}) {
      const NormalEquations equations(problem, parameters, at, {.factorise = factorise});
      const std::vector<double> step = equations.step(1e-10);
      EXPECT_EQ(equations.factorised(), factorise || network.crowd == 3);
      for (int index = 0; index < std::ssize(step); ++index) EXPECT_NEAR(step[index], expected[index], 1e-7);
    }
  }
}

TEST(Engine, SlowDirectionsChangeNoStepEvenIfRepeatedOrEmpty) {
  Problem problem = make_problem(kNetworks[1]);
  const std::vector<double> parameters(problem.parameters(), 0.1);
  const Evaluation at = evaluate(problem, parameters);
  const VectorXd expected = DenseModel(problem, parameters, at.levels).step();
  std::vector<double> stretch(parameters.size());
  for (std::uint32_t node = 0; node < problem.block_start.back(); ++node) stretch[Problem::gain_of(node)] = 1;
  for (const std::vector<double>& direction : {stretch, stretch, std::vector<double>(stretch.size()), parameters}) {
    problem.slow_directions.push_back(direction);
    const std::vector<double> step = NormalEquations(problem, parameters, at, {}).step(1e-10);
    for (int index = 0; index < std::ssize(step); ++index) EXPECT_NEAR(step[index], expected[index], 1e-7);
  }
}

TEST(Engine, TheFormedMatrixGivesTheSameStep) {
  for (const Link link : {Link::kLog, Link::kLinear}) {
    const Problem problem = make_problem({.link = link, .sensors = 24, .cells = 120, .crowd = 22});
    const std::vector<double> parameters(problem.parameters(), 0.1);
    const Evaluation at = evaluate(problem, parameters);
    const NormalEquations plain(problem, parameters, at, {});
    const std::vector<double> expected = plain.step(1e-10);
    ASSERT_EQ(plain.pattern(), nullptr);
    const NormalEquations formed(problem, parameters, at, {.pattern = std::make_shared<Pattern>(problem)});
    ASSERT_LT(formed.pattern()->pairs.size(), problem.terms.size());
    const std::vector<double> step = formed.step(1e-10);
    for (std::size_t index = 0; index < step.size(); ++index) EXPECT_NEAR(step[index], expected[index], 1e-8);
  }
}

TEST(Engine, EndsWhereTheDenseGradientVanishes) {
  for (const Network& network : kNetworks) {
    const Problem problem = make_problem(network);
    std::vector<double> parameters(problem.parameters(), 0.25);
    const Minimum minimum = minimise(problem, parameters);
    EXPECT_TRUE(minimum.converged);
    EXPECT_LT(minimum.iterations, 15);
    EXPECT_EQ(parameters[problem.held[0]], 0.25);
    EXPECT_LT(DenseModel(problem, parameters, minimum.at.levels).gradient().norm(), 1e-5);
  }
}

TEST(Engine, MeetsTheConditionsOfABoundedMinimum) {
  int pressed_parameters = 0;
  int pressed_levels = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Problem problem = make_problem({.link = seed % 2 == 0 ? Link::kLinear : Link::kLog, .noise = 0.2, .seed = seed});
    problem.lower_bounds.assign(problem.parameters(), -0.05);
    problem.nonnegative_levels = true;
    std::vector<double> parameters(problem.parameters(), 0.3);
    const Minimum minimum = minimise(problem, parameters);
    EXPECT_TRUE(minimum.converged) << seed;
    EXPECT_LT(minimum.iterations, 30) << seed;
    const VectorXd gradient = DenseModel(problem, parameters, minimum.at.levels).gradient();
    for (int index = 0; index < gradient.size(); ++index) {
      const bool is_level = index >= std::ssize(parameters);
      const double room = is_level ? minimum.at.levels[index - parameters.size()] : parameters[index] + 0.05;
      ASSERT_GE(room, 0);
      (is_level ? pressed_levels : pressed_parameters) += room == 0 ? 1 : 0;
      EXPECT_LT(room == 0 ? -gradient[index] : std::abs(gradient[index]), 1e-4) << seed << ' ' << index;
    }
  }
  EXPECT_GT(pressed_parameters, 20);
  EXPECT_GT(pressed_levels, 5);
}

TEST(Engine, FactorisesAChainOfTwoHundredHops) {
  constexpr std::uint32_t kHops = 200;
  for (const Link link : {Link::kLog, Link::kLinear}) {
    Random random(3);
    Problem problem{.link = link};
    std::vector<double> truth;
    const auto observe = [&](std::uint32_t node, double level) {
      const double gain = link == Link::kLog ? std::exp(truth[2 * node + 1]) : 1 + truth[2 * node + 1];
      problem.add_observation(truth[2 * node] + gain * level, 1, std::array{Problem::Term{node}});
    };
    for (std::uint32_t hop = 0; hop < kHops; ++hop) {
      problem.add_block(1);
      truth.insert(truth.end(), {random.normal(0, 0.3), random.normal(0, 0.1)});
      for (int meeting = 0; meeting < 3; ++meeting) {
        const double level = meeting + random.uniform();
        observe(hop, level);
        hop == 0 ? problem.add_observation(level, 1, {}) : observe(hop - 1, level);
        problem.close_cell();
      }
    }
    std::vector<double> parameters(problem.parameters());
    const Minimum minimum = minimise(problem, parameters);
    EXPECT_TRUE(minimum.converged);
    EXPECT_TRUE(minimum.factorised);
    for (std::size_t index = 0; index < truth.size(); ++index) EXPECT_NEAR(parameters[index], truth[index], 1e-9);
  }
}

TEST(Engine, DrawsHaveTheCovarianceOfTheDenseInverse) {
  constexpr int kDraws = 2000;
  for (const Network& network : {kNetworks[0], kNetworks[3]}) {
    const Problem problem = make_problem(network);
    const std::vector<double> parameters(problem.parameters());
    const Evaluation at = evaluate(problem, parameters);
    const MatrixXd expected = DenseModel(problem, parameters, at.levels).covariance();
    const NormalEquations equations(problem, parameters, at, {.threads = 2});
    const std::vector<NormalEquations::Draw> draws = equations.draws(kDraws);
    EXPECT_EQ(draws[9].error, equations.draws(16)[9].error);
    for (int a = 0; a < 12; ++a) {
      double inherited = 0;
      for (const NormalEquations::Draw& draw : draws) inherited += draw.inherited[a] * draw.inherited[a] / kDraws;
      // A covariance of 2,000 draws is off by at most sqrt(2 / 2000) = 3% of the scale. Allow 5 sd.
      EXPECT_NEAR(equations.block_inverse().at(a, a) + inherited, expected(a, a), 0.16 * expected(a, a) + 1e-20);
      for (int b = 0; b <= a; ++b) {
        double covariance = 0;
        for (const NormalEquations::Draw& draw : draws) covariance += draw.error[a] * draw.error[b] / kDraws;
        EXPECT_NEAR(covariance, expected(a, b), 0.16 * std::sqrt(expected(a, a) * expected(b, b)) + 1e-20);
      }
    }
  }
}

TEST(Engine, LeavesAloneWhatNothingObserves) {
  Problem problem = make_problem({});
  const std::uint32_t unseen = problem.add_block(1);
  problem.known_levels.push_back(kMissing);
  problem.close_cell();
  std::vector<double> parameters(problem.parameters(), 0.25);
  EXPECT_TRUE(minimise(problem, parameters).converged);
  EXPECT_EQ(parameters[Problem::offset_of(unseen)], 0.25);
  EXPECT_EQ(parameters[Problem::gain_of(unseen)], 0.25);

  std::vector<double> none;
  EXPECT_TRUE(minimise(Problem{}, none).converged);
}

TEST(Engine, StopsWhenAsked) {
  const Problem problem = make_problem({});
  std::vector<double> parameters(problem.parameters());
  std::stop_source source;
  source.request_stop();
  const Minimum minimum = minimise(problem, parameters, {}, source.get_token());
  EXPECT_FALSE(minimum.converged);
  EXPECT_EQ(minimum.iterations, 0);
}

}  // namespace
}  // namespace crowdcal
