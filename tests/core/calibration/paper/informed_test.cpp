#include "core/calibration/paper/informed.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "core/calibration/paper/multiplicative.hpp"
#include "core/calibration/paper/tuning.hpp"
#include "core/simulation/dust.hpp"
#include "core/support/random.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr double kExact = 1e-7;  // The paper's test of success.
constexpr Priors kSparse{.lambda = 10, .atoms = 2};

// Twice (16) and (24), straight from the factors.
double cost_of(const SensedMatrix& matrix, const Priors& priors, const Factors& factors) {
  double cost = 0;
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (const auto& [column, value] : matrix.row(row)) {
      const Line& line = factors.lines[column];
      cost += matrix.weights[column] * square(value - line.offset - line.gain * factors.levels[row]);
    }
  }
  const Line mean = Dust{.truth = factors.lines}.mean_line();
  return cost + priors.mu *
                    (square(mean.offset - nominal_line(priors).offset) + square(mean.gain - nominal_line(priors).gain));
}

bool has_reading_below_offset(const SensedMatrix& matrix, const Factors& factors) {
  return std::ranges::any_of(matrix.entries, [&](const SensedMatrix::Entry& entry) {
    return entry.value < factors.lines[entry.column].offset;
  });
}

Factors by_the_rules(const SensedMatrix& matrix, const Priors& priors, std::size_t iterations) {
  MultiplicativeRules rules(matrix, priors, 1);
  rules.iterate(iterations);
  return rules.factors();
}

// Sensor j reads 1 + j + (2 + j) y.
struct Meeting {
  double level = 0;
  std::vector<std::uint32_t> columns;
  bool is_known = false;
};

SensedMatrix matrix_of(std::size_t columns, const std::vector<Meeting>& meetings) {
  SensedMatrix matrix{.weights = std::vector(columns, 1.0)};
  for (const Meeting& meeting : meetings) {
    for (const std::uint32_t column : meeting.columns)
      matrix.entries.push_back({column, 1 + column + (2 + column) * meeting.level});
    matrix.close_row(meeting.is_known ? meeting.level : kMissing);
  }
  matrix.close_scene();
  return matrix;
}

TEST(Informed, InCalIsExactWithoutNoise) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Dust dust = simulate_dust({.seed = seed});
    const MatrixFit fit = fit_informed(dust.matrix, {});
    EXPECT_LT(dust.gain_rmse(fit.lines), kExact);
    EXPECT_THAT(fit.verdicts, Each(Verdict::kAbsolute));
    for (std::size_t row = 0; row < dust.matrix.rows(); ++row) {
      const bool visited = !dust.matrix.row(row).empty() || dust.matrix.is_known(row);
      EXPECT_TRUE(visited ? std::abs(fit.levels[row] - dust.field[row]) < kExact : std::isnan(fit.levels[row]));
    }
  }
}

TEST(Informed, InCalIsOnlyRelativeWhenNobodyMeetsAReference) {
  const Dust dust = simulate_dust({.meeting = 0});
  const MatrixFit fit = fit_informed(dust.matrix, {});
  EXPECT_THAT(fit.verdicts, Each(Verdict::kRelative));
  for (std::size_t column = 0; column < dust.truth.size(); ++column) {
    EXPECT_NEAR(fit.lines[column].gain, dust.truth[column].gain / dust.mean_line().gain, kExact);
    EXPECT_GE(fit.lines[column].offset, 0);
  }
}

TEST(Informed, ARightDatasheetGivesTheScaleAndAWrongOnePullsAcinCalOff) {
  const Dust apart = simulate_dust({.meeting = 0});
  EXPECT_LT(apart.gain_rmse(fit_informed(apart.matrix, {apart.mean_line(), 10}).lines), kExact);

  const Dust dust = simulate_dust({});
  const Line wrong{dust.mean_line().offset + 1, dust.mean_line().gain + 1};
  EXPECT_LT(dust.gain_rmse(fit_informed(dust.matrix, {wrong, 1e-6}).lines), 1e-3);
  const std::vector<Line> pulled = fit_informed(dust.matrix, {wrong, 1e3}).lines;
  EXPECT_NEAR(Dust{.truth = pulled}.mean_line().gain, wrong.gain, 0.05);
  EXPECT_GT(dust.gain_rmse(pulled), 0.9);
}

TEST(Informed, ADatasheetOffsetThatIsTooHighDoesNotBendARelativeGroup) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Dust dust = simulate_dust({.seed = seed, .meeting = 0});
    const Line high{dust.mean_line().offset + 1, dust.mean_line().gain};
    EXPECT_LT(dust.gain_rmse(fit_informed(dust.matrix, {high}).lines), kExact) << seed;
    EXPECT_LT(dust.gain_rmse(fit_informed(dust.matrix, {high, 1e-4}).lines), 0.01) << seed;
  }
}

TEST(Informed, ADictionaryTiesSensorsThatMeetNoReference) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Dust dust = simulate_dust({.seed = seed, .missing = 0.95, .meeting = 0});
    for (const Priors& priors : {kSparse, Priors{dust.mean_line(), 10, 10, 2}}) {
      const MatrixFit fit = fit_informed(dust.matrix, priors);
      EXPECT_LT(dust.gain_rmse(fit.lines), kExact);
      EXPECT_THAT(fit.verdicts, Each(Verdict::kInferred));
      EXPECT_THAT(fit.levels, testing::Pointwise(testing::DoubleNear(kExact), dust.field));
    }
  }
}

TEST(Informed, AnyWeightHoweverLargeActsAsAConstraint) {
  const Dust dust = simulate_dust({.meeting = 0});
  for (const Priors& priors : {Priors{dust.mean_line(), 1e300}, Priors{dust.mean_line(), 1e300, 1e300, 2}}) {
    EXPECT_LT(dust.gain_rmse(fit_informed(dust.matrix, priors).lines), kExact);
  }
}

TEST(Informed, EachOfManyScenesGetsItsOwnCode) {
  const Dust dust = simulate_dust({.missing = 0.97, .meeting = 0, .scenes = 30});
  const MatrixFit fit = fit_informed(dust.matrix, kSparse);
  EXPECT_LT(dust.gain_rmse(fit.lines), kExact);
  EXPECT_THAT(fit.levels, testing::Pointwise(testing::DoubleNear(1e-6), dust.field));
}

TEST(Informed, WithoutAnyReferenceADictionaryLeavesTheScaleOpen) {
  Dust dust = simulate_dust({.snr_db = 40});
  std::ranges::fill(dust.matrix.known, kMissing);
  const MatrixFit fit = fit_informed(dust.matrix, kSparse);
  EXPECT_THAT(fit.verdicts, Each(Verdict::kRelative));
  EXPECT_NEAR(Dust{.truth = fit.lines}.mean_line().gain, 1, 1e-3);
}

TEST(Informed, TellsWhatTheMeetingsDetermine) {
  const MatrixFit fit = fit_informed(matrix_of(9,
                                               {
                                                   // No sensor has two known levels, but the pair has.
                                                   {1, {0}, true},
                                                   {2, {1}, true},
                                                   {3, {0, 1}},
                                                   {5, {0, 1}},
                                                   // A pair that hangs on one cell.
                                                   {4, {1, 2}},
                                                   {1, {2, 3}},
                                                   {6, {2, 3}},
                                                   // One meeting; two at one level; none.
                                                   {2, {0, 4}},
                                                   {3, {5}, true},
                                                   {3, {5}, true},
                                                   {7, {6}},
                                                   // A pair apart.
                                                   {1, {7, 8}},
                                                   {2, {7, 8}},
                                               }),
                                     {});
  using enum Verdict;
  EXPECT_THAT(fit.verdicts, ElementsAre(kAbsolute, kAbsolute, kRelative, kRelative, kUndetermined, kUndetermined,
                                        kUndetermined, kRelative, kRelative));
  EXPECT_NEAR(fit.lines[1].gain, 3, kExact);
  EXPECT_NEAR(fit.lines[2].to_true(3 + 4 * 4), 4, kExact);
  EXPECT_NEAR(fit.lines[7].gain + fit.lines[8].gain, 2, kExact);
  EXPECT_NEAR(fit.lines[6].gain, 2.5, kExact);  // The median of the absolute ones.
}

TEST(Informed, FollowsALongChain) {
  std::vector<Meeting> meetings = {{1, {0}, true}, {2, {0}, true}};
  Random random(1);
  for (std::uint32_t column = 0; column < 200; ++column) {
    for (const double low : {0, 2}) meetings.push_back({low + random.uniform(), {column, column + 1}});
  }
  const MatrixFit fit = fit_informed(matrix_of(201, meetings), {});
  EXPECT_THAT(fit.verdicts, Each(Verdict::kAbsolute));
  EXPECT_NEAR(fit.lines[200].gain, 202, 1e-6);
}

TEST(Informed, TheUnitOfTheReadingsDoesNotMatter) {
  Dust dust = simulate_dust({.snr_db = 30});
  const MatrixFit plain = fit_informed(dust.matrix, {});
  for (SensedMatrix::Entry& entry : dust.matrix.entries) entry.value *= 1e-9;
  const MatrixFit scaled = fit_informed(dust.matrix, {});
  for (std::size_t column = 0; column < plain.lines.size(); ++column) {
    EXPECT_NEAR(scaled.lines[column].gain * 1e9, plain.lines[column].gain, 1e-5);
  }
}

TEST(MultiplicativeRules, AgreeWithTheEngineWhereNoReadingLiesBelowItsOffset) {
  int compared = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Dust dust = simulate_dust({.seed = seed, .missing = 0.85, .meeting = 0.8, .snr_db = 50});
    dust.matrix.weights[3] = 0.2;
    const Priors priors{dust.mean_line(), seed % 2 == 0 ? 0.0 : 10.0};
    const MatrixFit fit = fit_informed(dust.matrix, priors);
    if (has_reading_below_offset(dust.matrix, fit)) continue;
    ++compared;
    EXPECT_LT(Dust{.truth = fit.lines}.gain_rmse(by_the_rules(dust.matrix, priors, 60'000).lines), 1e-5) << seed;
  }
  EXPECT_GE(compared, 4);
}

TEST(MultiplicativeRules, AgreeWithTheEngineUnderADictionary) {
  int agreed = 0;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const Dust dust = simulate_dust({.seed = seed, .missing = 0.5, .meeting = 0.8});
    const Priors priors{dust.mean_line(), 10, 10, 2};
    agreed += Dust{.truth = fit_informed(dust.matrix, priors).lines}.gain_rmse(
                  by_the_rules(dust.matrix, priors, 10'000).lines) < 1e-5
                  ? 1
                  : 0;
  }
  EXPECT_GE(agreed, 3);  // The rules can settle on wrong atoms.
}

TEST(MultiplicativeRules, CostNoLessThanTheEngineElsewhere) {
  int below = 0;
  int clearly_higher = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const Dust dust = simulate_dust({.seed = seed, .snr_db = 22});
    const Priors priors{dust.mean_line(), seed % 2 == 0 ? 0.0 : 10.0};
    const MatrixFit fit = fit_informed(dust.matrix, priors);
    below += has_reading_below_offset(dust.matrix, fit) ? 1 : 0;
    const double ratio =
        cost_of(dust.matrix, priors, by_the_rules(dust.matrix, priors, 20'000)) / cost_of(dust.matrix, priors, fit);
    EXPECT_GT(ratio, 1 - 1e-9) << seed;
    clearly_higher += ratio > 1.0001 ? 1 : 0;
    for (const Line& line : fit.lines) EXPECT_GE(std::min(line.offset, line.gain), 0);
  }
  EXPECT_GE(below, 6);
  EXPECT_GE(clearly_higher, 3);
}

TEST(Tuning, FindsTheNumberOfAtoms) {
  const Dust dust = simulate_dust({.missing = 0.8});
  const Priors priors = choose_priors(dust.matrix, {}, {.lambda = true, .atoms = true}, {});
  EXPECT_EQ(priors.atoms, 2);
  EXPECT_LT(dust.gain_rmse(fit_informed(dust.matrix, priors).lines), kExact);
}

TEST(Tuning, TrustsARightDatasheetAndNotAWrongOne) {
  std::vector<double> right_over_none;
  for (std::uint64_t seed = 0; seed < 9; ++seed) {
    const Dust dust = simulate_dust({.seed = seed, .missing = 0.7, .snr_db = 30});
    const auto error_with = [&](Line datasheet) {
      return dust.gain_rmse(fit_informed(dust.matrix, choose_priors(dust.matrix, {datasheet}, {.mu = true}, {})).lines);
    };
    right_over_none.push_back(error_with(dust.mean_line()) / dust.gain_rmse(fit_informed(dust.matrix, {}).lines));
    EXPECT_LT(error_with({2, 10}), 2.5) << seed;  // Trusting it would give 5.
  }
  EXPECT_LT(median(right_over_none), 0.9);
}

}  // namespace
}  // namespace crowdcal
