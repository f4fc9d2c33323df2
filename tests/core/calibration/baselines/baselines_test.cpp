#include <gmock/gmock.h>

#include "core/calibration/baselines/completion.hpp"
#include "core/calibration/baselines/multi_hop.hpp"
#include "core/simulation/dust.hpp"

namespace crowdcal {
namespace {

using testing::Each;

TEST(Completion, IsExactOnDenseDataAndClaimsNothingWrongOnSparse) {
  int exact = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Dust dense = simulate_dust({.seed = seed, .missing = 0.3, .meeting = 0.8});
    exact += dense.gain_rmse(fit_completion(dense.matrix, {}).lines) < 1e-7 ? 1 : 0;
    EXPECT_THAT(fit_completion(simulate_dust({.seed = seed, .missing = 0.95}).matrix, {}).verdicts,
                Each(Verdict::kUndetermined));
  }
  EXPECT_GE(exact, 8);  // The paper's rate is 80% to 100%.
  EXPECT_THAT(fit_completion(simulate_dust({.missing = 0.3, .meeting = 0}).matrix, {}).verdicts,
              Each(Verdict::kUndetermined));
}

TEST(MultiHop, IsExactWithoutNoise) {
  const Dust dust = simulate_dust({.missing = 0.8, .freely_missing = true});
  const MatrixFit fit = fit_multi_hop(dust.matrix, {});
  EXPECT_THAT(fit.verdicts, Each(Verdict::kAbsolute));
  EXPECT_LT(dust.gain_rmse(fit.lines), 1e-9);
}

TEST(MultiHop, RegressesByTheGeometricMean) {
  SensedMatrix matrix{.weights = {1}};
  for (const auto& [level, raw] : {std::pair(0, 0), std::pair(1, 4), std::pair(2, 2)}) {
    matrix.entries.push_back({0, static_cast<double>(raw)});
    matrix.close_row(level);
  }
  matrix.close_scene();
  EXPECT_EQ(fit_multi_hop(matrix, {}).lines[0], (Line{0, 2}));  // Ordinary least squares gives {1, 1}.
}

TEST(MultiHop, IsRelativeWhenNoSensorMeetsAReferenceTwice) {
  const Dust dust = simulate_dust({});
  const MatrixFit fit = fit_multi_hop(dust.matrix, {dust.mean_line()});
  EXPECT_THAT(fit.verdicts, Each(Verdict::kRelative));
  EXPECT_LT(dust.gain_rmse(fit.lines), 1e-9);
}

}  // namespace
}  // namespace crowdcal
