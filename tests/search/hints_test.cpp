#include <gtest/gtest.h>

#include "bench/driver.h"
#include "bench/scenarios.h"

namespace culprit::bench {
namespace {

TEST(Hints, SaveBuildsWhereTheyPointRightAndCostFewWhereNot) {
  constexpr std::size_t seeds = 60;
  const auto score_of = [](const std::string& name) {
    return play(case_named(name).scenario, seeds);
  };
  const Score plain = score_of("single");
  EXPECT_LT(score_of("single-useful").builds, plain.builds);
  for (const char* name : {"single-useless", "single-misleading"}) {
    const Score score = score_of(name);
    EXPECT_EQ(score.wrong, 0) << name;
    EXPECT_GE(score.found, plain.found - 1) << name;
    EXPECT_LE(score.builds, plain.builds + (2 * seeds)) << name;
  }
}

TEST(Hints, AreNoEvidence) {
  World world(case_named("single-misleading").scenario, 1);
  Driver driver(world);
  const model::Report with_hints = driver.search(1, 14).report;
  ASSERT_FALSE(driver.record.hints.empty());
  driver.record.hints.clear();
  const model::Report without = driver.plan().report;
  ASSERT_EQ(with_hints.undecided.size(), 1U);
  ASSERT_EQ(without.undecided.size(), 1U);
  EXPECT_EQ(with_hints.undecided[0].candidates.at(0).chance,
            without.undecided[0].candidates.at(0).chance);
  EXPECT_TRUE(without.suspects.empty());
}

}  // namespace
}  // namespace culprit::bench
