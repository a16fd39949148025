#include "proof/gap.h"

#include <gtest/gtest.h>

#include <random>

namespace culprit::proof {
namespace {

TEST(Recovery, IsOfTheStepsAmountWhateverCameLater) {
  EXPECT_DOUBLE_EQ(share_taken_back({.before = 10, .after = 12}, 20, -2, false), 1);
  EXPECT_DOUBLE_EQ(share_taken_back({.before = 0, .after = 3}, 3, -1.5, false), 0.5);
  EXPECT_DOUBLE_EQ(share_taken_back({.before = -2, .after = 0}, 0, 1, false), -0.5);
}

TEST(Recovery, ARateCountsInTimePerOperation) {
  // The step took an operation from 10 ms to 20 ms; the trial takes it from 50 ms to 40 ms.
  EXPECT_DOUBLE_EQ(share_taken_back({.before = 100, .after = 50}, 20, 5, true), 1);
}

TEST(PairedGap, IsInTheMetricsUnitAlsoFromZero) {
  const Gap fall = *gap_in({.bases = {20, 20}, .trials = {18, 18}}, {});
  EXPECT_NEAR(fall.value, -2, 1e-9);
  EXPECT_FALSE(fall.cell.difference->regression);
  EXPECT_NEAR(gap_in({.bases = {0, 0}, .trials = {1, 1}}, {})->value, 1, 1e-9);
}

TEST(PairedGap, OneWildRunChangesNothingButSeveralSlowOnesCount) {
  Pairs pairs{.bases = search::Rounds(12, 10.0), .trials = search::Rounds(12, 10.0)};
  pairs.trials[2] = 90;
  EXPECT_NEAR(gap_in(pairs, {})->value, 0, 1e-9);
  pairs.trials[7] = 90;
  EXPECT_GT(gap_in(pairs, {})->value, 4);
  EXPECT_NE(gap_in(pairs, {})->cell.verdict, model::Verdict::WithinNoise);
}

TEST(PairedGap, RareBadRunsTakeManyPairs) {
  EXPECT_EQ((Pairs{.bad_runs = {{.after = {1, 1}}}}).least(), 3U);
  EXPECT_EQ((Pairs{.bad_runs = {{.after = {1, 20}}}}).least(), 90U);
}

TEST(PairedGap, IntervalsCoverTheTruthDespiteNoiseAndJitter) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  int covered = 0;
  for (std::size_t round = 0; round < 1000; ++round) {
    const double base = 100 * (1 + 0.01 * normal(random));
    const double trial = 90 * (1 + 0.01 * normal(random));
    Pairs pairs;
    while (pairs.bases.size() < 3 + round % 10) {
      pairs.bases.emplace_back(base + 3 * normal(random));
      pairs.trials.emplace_back(trial + 3 * normal(random));
    }
    const auto interval = gap_in(pairs, {.jitter = 0.01})->cell.difference->interval;
    covered += interval->low <= -0.1 && interval->high >= -0.1 ? 1 : 0;
  }
  EXPECT_GE(covered, 980);
}

}  // namespace
}  // namespace culprit::proof
