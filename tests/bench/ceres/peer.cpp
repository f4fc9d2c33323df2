#include "tests/bench/ceres/peer.hpp"

#include <ceres/iteration_callback.h>
#include <ceres/ordered_groups.h>
#include <ceres/problem.h>
#include <ceres/sized_cost_function.h>
#include <ceres/solver.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <deque>

namespace crowdcal {
namespace {

struct Choice {
  std::string_view name;
  ceres::LinearSolverType solver;
  ceres::PreconditionerType preconditioner = ceres::JACOBI;
  double step_tolerance = 0.01;  // Ceres's default is 0.1, which costs it a step or two.
  bool explicit_complement = false;
};

constexpr auto kChoices = std::to_array<Choice>({
    {"ITERATIVE_SCHUR/JACOBI", ceres::ITERATIVE_SCHUR, ceres::JACOBI},
    {"ITERATIVE_SCHUR/JACOBI/loose", ceres::ITERATIVE_SCHUR, ceres::JACOBI, 0.1},
    {"ITERATIVE_SCHUR/SCHUR_JACOBI", ceres::ITERATIVE_SCHUR, ceres::SCHUR_JACOBI},
    {"ITERATIVE_SCHUR/SCHUR_JACOBI/explicit", ceres::ITERATIVE_SCHUR, ceres::SCHUR_JACOBI, 0.01, true},
    {"ITERATIVE_SCHUR/CLUSTER_JACOBI", ceres::ITERATIVE_SCHUR, ceres::CLUSTER_JACOBI},
    {"ITERATIVE_SCHUR/CLUSTER_TRIDIAGONAL", ceres::ITERATIVE_SCHUR, ceres::CLUSTER_TRIDIAGONAL},
    {"SPARSE_SCHUR", ceres::SPARSE_SCHUR},
    {"DENSE_SCHUR", ceres::DENSE_SCHUR},
});

// Its parameter blocks are the cell's level and, unless it is a reference's, the sensor's offset and log gain.
template <int... kSizes>
class Residual final : public ceres::SizedCostFunction<1, kSizes...> {
 public:
  Residual(double value, double weight) : value_(value), root_(std::sqrt(weight)) {}

  // NOLINTNEXTLINE(readability-identifier-naming): the name is Ceres's.
  bool Evaluate(const double* const* blocks, double* residual, double** jacobians) const override {
    constexpr bool kHasSensor = sizeof...(kSizes) == 2;
    const double level = blocks[0][0];
    const double gain = kHasSensor ? std::exp(blocks[1][1]) : 1;
    *residual = root_ * ((kHasSensor ? blocks[1][0] : 0) + gain * level - value_);
    if (jacobians == nullptr) return true;
    if (jacobians[0] != nullptr) jacobians[0][0] = root_ * gain;
    if (kHasSensor && jacobians[1] != nullptr) {
      jacobians[1][0] = root_;
      jacobians[1][1] = root_ * gain * level;
    }
    return true;
  }

 private:
  double value_;
  double root_;
};

class StopAtGoal final : public ceres::IterationCallback {
 public:
  explicit StopAtGoal(double goal) : goal_(goal) {}

  // Ceres's cost is half the sum of squares.
  ceres::CallbackReturnType operator()(const ceres::IterationSummary& step) override {
    return 2 * step.cost <= goal_ ? ceres::SOLVER_TERMINATE_SUCCESSFULLY : ceres::SOLVER_CONTINUE;
  }

 private:
  double goal_;
};

ceres::Solver::Options options_for(const PeerOptions& given) {
  const Choice& choice = *std::ranges::find(kChoices, given.solver, &Choice::name);
  ceres::Solver::Options options;
  options.linear_solver_type = choice.solver;
  options.preconditioner_type = choice.preconditioner;
  options.use_explicit_schur_complement = choice.explicit_complement;
  options.visibility_clustering_type = ceres::SINGLE_LINKAGE;
  options.dense_linear_algebra_library_type = ceres::LAPACK;
  options.num_threads = static_cast<int>(given.threads);
  options.eta = choice.step_tolerance;
  options.function_tolerance = options.gradient_tolerance = options.parameter_tolerance = 0;
  options.max_num_iterations = 500;
  options.max_solver_time_in_seconds = given.most_seconds;
  options.logging_type = ceres::SILENT;
  options.linear_solver_ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  return options;
}

}  // namespace

std::vector<std::string_view> peer_solvers() {
  std::vector<std::string_view> names(kChoices.size());
  std::ranges::transform(kChoices, names.begin(), &Choice::name);
  return names;
}

Solved solve_with_ceres(const Problem& problem, const PeerOptions& options) {
  Solved solved{.parameters = std::vector<double>(problem.parameters())};
  std::vector<double> levels = evaluate(problem, solved.parameters).levels;
  ceres::Solver::Options solving = options_for(options);
  StopAtGoal stop(options.goal);
  solving.callbacks = {&stop};

  std::deque<Residual<1>> of_references;
  std::deque<Residual<1, 2>> of_sensors;
  ceres::Problem peer({.cost_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP});
  for (std::size_t cell = 0; cell < problem.cells(); ++cell) {
    solving.linear_solver_ordering->AddElementToGroup(&levels[cell], 0);  // The levels are eliminated first.
    for (std::size_t k = problem.cell_start[cell]; k < problem.cell_start[cell + 1]; ++k) {
      if (problem.terms_of(k).empty()) {
        peer.AddResidualBlock(&of_references.emplace_back(problem.values[k], problem.weights[k]), nullptr,
                              &levels[cell]);
        continue;
      }
      double* sensor = &solved.parameters[Problem::offset_of(problem.terms_of(k)[0].index)];
      solving.linear_solver_ordering->AddElementToGroup(sensor, 1);
      peer.AddResidualBlock(&of_sensors.emplace_back(problem.values[k], problem.weights[k]), nullptr, &levels[cell],
                            sensor);
    }
  }

  ceres::Solver::Summary summary;
  const std::clock_t start = std::clock();
  ceres::Solve(solving, &peer, &summary);
  solved.cpu_seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  solved.seconds = summary.total_time_in_seconds;
  solved.iterations = static_cast<int>(summary.iterations.size()) - 1;
  solved.arrived = summary.termination_type == ceres::USER_SUCCESS;
  return solved;
}

}  // namespace crowdcal
