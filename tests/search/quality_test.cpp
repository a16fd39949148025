// A seeded slice of the benchmark, which fails when the search gets worse.

#include <cmath>

#include <gtest/gtest.h>

#include "bench/baselines.h"
#include "bench/driver.h"
#include "bench/nights.h"
#include "bench/scenarios.h"
#include "search/planner.h"

namespace culprit::bench {
namespace {

struct Bar {
  std::string scenario;
  std::size_t seeds = 0;
  double cost = 0;
};

std::string name_of(const ::testing::TestParamInfo<Bar>& each) {
  std::string name = each.param.scenario;
  std::erase(name, '-');
  return name;
}

class Quality : public ::testing::TestWithParam<Bar> {};

TEST_P(Quality, FindsTheStepsAtTheUsualCost) {
  const Score score = play(case_named(GetParam().scenario).scenario, GetParam().seeds);
  EXPECT_LE(score.steps - score.found, 2 + 0.025 * score.steps);
  EXPECT_LE(score.wrong, 0.002 * score.searches);
  EXPECT_GE(score.covered, 0.95 * (score.intervals - score.wrong) - 1);
  EXPECT_LE(score.cost / score.searches, GetParam().cost);
}

INSTANTIATE_TEST_SUITE_P(Slice, Quality,
                         ::testing::Values(Bar{"netbsd", 8, 310}, Bar{"single", 200, 124},
                                           Bar{"iperf", 30, 560}, Bar{"flat", 200, 80},
                                           Bar{"cancelling", 100, 218}, Bar{"broken", 60, 397},
                                           Bar{"outliers", 60, 285}, Bar{"gradual", 60, 147},
                                           Bar{"exact", 40, 268}, Bar{"drift", 60, 238},
                                           Bar{"one-commit", 100, 40}, Bar{"five-commits", 100, 90},
                                           Bar{"consecutive", 60, 240}, Bar{"very-ends", 30, 300},
                                           Bar{"threshold", 60, 230}, Bar{"jitter", 60, 295},
                                           Bar{"jitter-flat", 60, 235}, Bar{"two-modes", 30, 350},
                                           Bar{"run-order", 60, 260}, Bar{"stray-zeros", 60, 220},
                                           Bar{"kernel", 60, 375}, Bar{"lucky-builds", 40, 470},
                                           Bar{"stamped", 30, 245}, Bar{"old-bases", 60, 250}),
                         name_of);

/// The cost of these bars is a long-run mean, and so few seeds allow no wrong commit.
class QualityOnFewSeeds : public ::testing::TestWithParam<Bar> {};

TEST_P(QualityOnFewSeeds, FindsTheStepsAtTheUsualCost) {
  constexpr double luck_of_a_slice = 1.15;
  const Score score = play(case_named(GetParam().scenario).scenario, GetParam().seeds);
  EXPECT_LE(score.steps - score.found, 1 + 0.02 * score.steps);
  EXPECT_EQ(score.wrong, 0);
  EXPECT_GE(score.covered, 0.95 * score.intervals - 1);
  EXPECT_LE(score.cost / score.searches, luck_of_a_slice * GetParam().cost);
}

INSTANTIATE_TEST_SUITE_P(Slice, QualityOnFewSeeds,
                         ::testing::Values(Bar{"one", 10, 150}, Bar{"four", 5, 370},
                                           Bar{"breakages", 5, 305}, Bar{"dozen", 2, 1080}),
                         name_of);

TEST(Creep, TwoNoisyStepsBesideALargerOneDoNotPassForIt) {
  for (std::size_t seed = 0; seed < 40; ++seed) {
    World world({.commits = 10'000, .sigma = 0.02}, seed);
    for (const auto& [commit, size] : {std::pair{2400U, .075}, {7400U, .08}, {9900U, .15}}) {
      world.add_change(commit, std::log1p(size), true);
    }
    EXPECT_EQ(search_in(world).steps.size(), 3U) << seed;
  }
}

TEST(Baselines, TheSearchLiesBetweenTheFloorAndTunedPinpoint) {
  const Scenario& scenario = case_named("exact").scenario;
  World told(scenario, 1);
  World tuned(scenario, 1);
  EXPECT_EQ(told_halving(told).size(), 3U);
  EXPECT_EQ(tuned_pinpoint(tuned).size(), 3U);
  const double cost = play(scenario, 1, 1).cost;
  EXPECT_LT(told.cost(), cost);
  EXPECT_LT(cost, 0.6 * tuned.cost());
}

TEST(Workers, EightTakeAFractionOfTheTimeForLittleMore) {
  World alone(case_named("netbsd").scenario, 1);
  World together = alone;
  Driver one(alone);
  Driver eight(together);
  one.search();
  EXPECT_EQ(eight.search(8).report.steps.size(), 7U);
  EXPECT_LT(eight.elapsed, one.elapsed / 4.5);
  EXPECT_LT(together.cost(), 1.5 * alone.cost());
}

TEST(Workers, ASlowHostBlamesNoCommit) {
  Score score;
  for (std::size_t seed = 0; seed < 8; ++seed) {
    World world({.steps = {8, 12}}, seed);
    Driver driver(world);
    driver.host_per_worker = true;
    driver.tamper = [](const search::Subject&, model::Observation& run) {
      *run.values[0] *= run.host == 1 ? 1.1 : 1;
    };
    score.add(world, driver.search(3).report);
  }
  EXPECT_EQ(score.wrong, 0);
  EXPECT_GE(score.found, score.steps - 1);
}

TEST(Nightly, QuietNightsAreCheapAndAStepStaysConfirmed) {
  World world({.commits = 900, .sigma = 0.02}, 1);
  world.add_change(505, 0.1, true);
  Nights nights(world, 100, 20);
  nights.next();
  while (!nights.over()) {
    const std::size_t builds = world.builds();
    const model::Report findings = nights.next();
    const std::size_t tip = nights.tip();
    EXPECT_EQ(answer_in(findings, world), tip > 505 ? Answer({{504, 505}}) : Answer()) << tip;
    EXPECT_TRUE(findings.gradual.empty());
    EXPECT_LE(world.builds() - builds, tip == 520 ? 8U : 2U) << tip;
    nights.driver.question.searched_until = id_of(tip);
    EXPECT_TRUE(nights.driver.plan().tasks.empty());
  }
}

TEST(Nightly, ACreepOverWeeksIsAStretch) {
  World world({.commits = 900, .small_steps = 200, .small_total = 15}, 1);
  Nights nights(world, 100, 20);
  model::Report findings;
  while (!nights.over()) {
    findings = nights.next();
  }
  EXPECT_TRUE(findings.steps.empty());
  ASSERT_EQ(findings.gradual.size(), 1U);
  EXPECT_NEAR(*findings.gradual[0].difference.change, 0.15, 0.03);
}

}  // namespace
}  // namespace culprit::bench
