#include "proof/verify/recovery.h"

#include <gtest/gtest.h>

#include <random>

namespace culprit::proof {
namespace {

TEST(Recovery, IsOfTheStepsAmountWhateverCameLater) {
  const Recovery whole = recovery_of({{20, 18}, {20, 18}}, {.before = 10, .after = 12}, {}, 0.99);
  EXPECT_DOUBLE_EQ(whole.share, 1);
  EXPECT_DOUBLE_EQ(*whole.difference.change, -0.1);
  EXPECT_FALSE(whole.difference.regression);
  EXPECT_DOUBLE_EQ(recovery_of({{3, 1.5}, {3, 1.5}}, {.before = 0, .after = 3}, {}, 0.99).share,
                   0.5);
  EXPECT_DOUBLE_EQ(recovery_of({{0, 1}, {0, 1}}, {.before = -2, .after = 0}, {}, 0.99).share, -0.5);
}

TEST(Recovery, ARateCountsInTimePerOperation) {
  // The step took an operation from 10 ms to 20 ms; the trial takes it from 50 ms to 40 ms.
  const model::MetricReport rate{.metric = {.higher_is_better = true}};
  EXPECT_DOUBLE_EQ(
      recovery_of({{20, 25}, {20, 25}}, {.before = 100, .after = 50}, rate, 0.99).share, 1);
}

TEST(Recovery, OneWildRunInFiveChangesNothing) {
  const std::vector<TrialPair> pairs{{12, 10}, {12, 10}, {12, 90}, {12, 10}, {12, 10}};
  EXPECT_DOUBLE_EQ(recovery_of(pairs, {.before = 10, .after = 12}, {}, 0.99).share, 1);
}

TEST(Recovery, IntervalsCoverTheTruthDespiteNoiseAndJitter) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  int covered = 0;
  for (std::size_t round = 0; round < 1000; ++round) {
    const double base = 100 * (1 + 0.01 * normal(random));
    const double trial = 90 * (1 + 0.01 * normal(random));
    std::vector<TrialPair> pairs(3 + round % 10);
    for (TrialPair& pair : pairs) {
      pair = {base + 3 * normal(random), trial + 3 * normal(random)};
    }
    const auto interval = recovery_of(pairs, {}, {.jitter = 0.01}, 0.99).difference.interval;
    covered += interval->low <= -0.1 && interval->high >= -0.1 ? 1 : 0;
  }
  EXPECT_GE(covered, 980);
}

}  // namespace
}  // namespace culprit::proof
