#include "search/choose/line_planner.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <gtest/gtest.h>

#include "bench/driver.h"

namespace culprit::bench {
namespace {

using Reason = model::OpenStep::Reason;

class Planner : public testing::Test {
 protected:
  void step(std::size_t commit, double percent) {
    world.add_change(commit, std::log1p(percent / 100), true);
  }

  /// Replaces each value by a function of the commit.
  void values(const std::function<double(std::size_t)>& of) {
    driver.tamper = [of](model::Observation& run) { run.values = {of(*run.position)}; };
  }

  /// Searches to the end, and returns the commits that were named, largest step first.
  std::vector<std::size_t> named() {
    const model::LinePlan plan = driver.search(1, 3000);
    EXPECT_TRUE(plan.probes.empty()) << "the search does not end";
    findings = plan.findings;
    std::vector<std::size_t> commits(findings.steps.size());
    std::ranges::transform(findings.steps, commits.begin(), &model::LineStep::after);
    return commits;
  }

  using Commits = std::vector<std::size_t>;
  World world{{.commits = 1000, .sigma = 0.005}, 1};
  Driver driver{world};
  model::LineFindings findings;
};

TEST_F(Planner, MeasuresTheEndsFirst) {
  step(300, 20);
  EXPECT_NEAR(*driver.search(1, 3).findings.metrics[0].total->change, 0.2, 0.03);
  EXPECT_EQ(world.builds(), 2U);
}

TEST_F(Planner, EstimatesTheWorkBeforeAnyIsDone) {
  step(300, 10);
  step(700, 10);
  const model::Estimate estimate = search::plan_line(driver.evidence, driver.policy).remaining;
  named();
  EXPECT_NEAR(estimate.builds / static_cast<double>(world.builds()), 1, 0.25);
  EXPECT_NEAR(estimate.runs / static_cast<double>(world.runs()), 1.2, 0.7);
}

TEST_F(Planner, SettlesTheLargestRegressionFirst) {
  step(200, 8);
  step(800, 30);
  const auto early = driver.search(1, 30).findings;
  ASSERT_EQ(early.steps.size(), 1U);
  EXPECT_EQ(early.steps[0].after, 800U);
  ASSERT_EQ(early.undecided.size(), 1U);
  EXPECT_EQ(early.undecided[0].reason, Reason::Unfinished);
}

TEST_F(Planner, LeavesOutWhatWasNotAskedFor) {
  step(200, 8);
  step(500, -30);
  step(800, 20);
  driver.policy.only = model::Only::Regressions;
  driver.policy.top = 1;
  EXPECT_EQ(named(), Commits({800}));
  ASSERT_EQ(findings.undecided.size(), 2U);
  EXPECT_EQ(findings.undecided[0].reason, Reason::NotAsked);
}

TEST_F(Planner, TriesASuspectFirst) {
  step(321, 10);
  driver.policy.suspects = {321};
  driver.policy.top = 1;
  driver.policy.resolution = 1;
  EXPECT_EQ(named(), Commits({321}));
  EXPECT_EQ(world.builds(), 4U);
}

TEST_F(Planner, StopsWhenTheEndsDoNotDifferAsExpected) {
  driver.policy.expect = 0.12;
  named();
  EXPECT_TRUE(findings.not_reproduced);
  EXPECT_EQ(world.builds(), 2U);
}

TEST_F(Planner, GoesOnWhenTheyDo) {
  step(400, 11);
  driver.policy.expect = 0.12;
  EXPECT_EQ(named(), Commits({400}));
  EXPECT_FALSE(findings.not_reproduced);
}

TEST_F(Planner, TheSumAddsUp) {
  step(400, 10);
  for (std::size_t commit = 500; commit < 1000; commit += 10) {
    world.add_change(commit, 0.003, false);
  }
  ASSERT_EQ(named(), Commits({400}));
  ASSERT_EQ(findings.gradual.size(), 1U);
  const model::MetricSummary& summary = findings.metrics[0];
  EXPECT_NEAR((1 + *findings.steps[0].difference.change) *
                  (1 + *findings.gradual[0].difference.change) * (1 + summary.remainder),
              1 + *summary.total->change, 1e-9);
  EXPECT_NEAR(summary.remainder, 0, 0.03);
}

TEST_F(Planner, AMachineThatLurchesIsReportedAndNoCommit) {
  driver.tamper = [this](model::Observation& run) { *run.values[0] *= world.runs() > 6 ? 1.2 : 1; };
  EXPECT_EQ(named(), Commits());
  EXPECT_TRUE(findings.gradual.empty());
  ASSERT_EQ(findings.machine_moves.size(), 1U);
  EXPECT_NEAR(findings.machine_moves[0].change, 0.2, 0.06);
}

TEST_F(Planner, HopelessNoiseEndsUndecided) {
  Dice dice(1);
  values([&](std::size_t) { return std::exp(0.4 * dice.normal()); });
  EXPECT_EQ(named(), Commits());
  ASSERT_FALSE(findings.undecided.empty());
  EXPECT_EQ(findings.undecided[0].reason, Reason::Noise);
  EXPECT_FALSE(findings.undecided[0].candidates.empty());
  EXPECT_GT(findings.undecided[0].more_runs, 100U);
}

TEST_F(Planner, AThousandfoldStepHidesNoSmallOne) {
  step(300, 99'900);
  step(700, 7);
  ASSERT_EQ(named(), Commits({300, 700}));
  EXPECT_NEAR(*findings.steps[0].difference.change, 999, 20);
}

TEST_F(Planner, AStepFromZeroHasNoRatio) {
  values([](std::size_t commit) { return commit < 123 ? 0 : 4; });
  ASSERT_EQ(named(), Commits({123}));
  EXPECT_FALSE(findings.steps[0].difference.change);
  EXPECT_TRUE(findings.steps[0].difference.regression);
}

TEST_F(Planner, AStrayZeroBluntsNothing) {
  std::size_t runs = 0;
  values([&](std::size_t commit) {
    const double level = commit < 123 ? 100 : 110;
    return ++runs % 15 == 2 ? 0 : level;
  });
  ASSERT_EQ(named(), Commits({123}));
  EXPECT_NEAR(*findings.steps[0].difference.change, 0.1, 0.005);
}

TEST_F(Planner, NoiseAroundZeroIsNoStep) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Dice dice(seed);
    driver.evidence.builds.clear();
    driver.evidence.runs.clear();
    values([&](std::size_t commit) { return (commit < 123 ? 0 : 10) + dice.normal(); });
    EXPECT_EQ(named(), Commits({123})) << seed;
  }
}

TEST_F(Planner, NegativeValuesStepLikeOthers) {
  values([](std::size_t commit) { return commit < 123 ? -50 : -40; });
  ASSERT_EQ(named(), Commits({123}));
  EXPECT_NEAR(findings.steps[0].difference.after, -40, 0.1);
  EXPECT_TRUE(findings.steps[0].difference.regression);
}

TEST_F(Planner, ACoarseTimerWillDo) {
  Dice dice(1);
  values([&](std::size_t commit) {
    return std::round((commit < 600 ? 20.4 : 24.4) + 0.3 * dice.normal());
  });
  EXPECT_EQ(named(), Commits({600}));
}

TEST_F(Planner, EachMetricIsJudgedByItsOwnRules) {
  driver.evidence.metrics = {{.name = "rate", .higher_is_better = true},
                             {.name = "idle", .min_change = 1},
                             {.name = "noted", .bisect = false},
                             {.name = "absent"}};
  driver.tamper = [](model::Observation& run) {
    const std::size_t commit = *run.position;
    run.values = {commit < 200 ? 100 : 120, commit < 500 ? 0.4 : 0.5, commit < 800 ? 1 : 2,
                  std::nullopt};
  };
  ASSERT_EQ(named(), Commits({200}));
  EXPECT_FALSE(findings.steps[0].difference.regression);
  EXPECT_NEAR(*findings.metrics[2].total->change, 1, 0.01);
  EXPECT_LT(world.builds(), 18U);
}

TEST_F(Planner, InertCommitsCostNothing) {
  step(600, 10);
  driver.evidence.inert.assign(1001, true);
  driver.evidence.inert[100] = driver.evidence.inert[600] = driver.evidence.inert[900] = false;
  EXPECT_EQ(named(), Commits({600}));
  EXPECT_LE(world.builds(), 8U);
}

TEST_F(Planner, AWrongHintHidesNoStep) {
  step(600, 10);
  driver.evidence.inert.assign(1001, true);
  driver.evidence.inert[100] = false;
  EXPECT_EQ(named(), Commits({600}));
}

TEST_F(Planner, EqualArtifactsShareTheirRuns) {
  for (std::size_t commit = 0; commit <= 1000; ++commit) {
    driver.evidence.builds[commit] = {model::BuildState::Built, commit < 432 ? 0U : 1U};
  }
  step(432, 10);
  EXPECT_EQ(named(), Commits({432}));
  EXPECT_LE(world.runs(), 12U);
}

TEST_F(Planner, BrokenEndsMoveInward) {
  world.break_commits(0, 40);
  world.break_commits(877, 1000);
  step(500, 10);
  EXPECT_EQ(named(), Commits({500}));
  EXPECT_EQ(findings.old_end, 41U);
  EXPECT_EQ(findings.new_end, 876U);
  EXPECT_EQ(findings.failures.back().first, 877U);
  EXPECT_TRUE(findings.failures.back().first_is_exact);
}

TEST_F(Planner, FindsWhereTimeoutsBeginButForgivesOneFlakyRun) {
  driver.tamper = [this](model::Observation& run) {
    if (*run.position >= 700 || world.runs() == 6) {
      run.failure = model::FailureKind::Timeout;
      run.values.clear();
    }
  };
  named();
  ASSERT_EQ(findings.failures.size(), 1U);
  EXPECT_EQ(findings.failures[0].kind, model::FailureKind::Timeout);
  EXPECT_EQ(findings.failures[0].first, 700U);
}

TEST_F(Planner, ALineOnWhichNothingWorksEndsSoon) {
  world.break_commits(0, 1000);
  named();
  EXPECT_FALSE(findings.old_end);
  EXPECT_LE(world.builds(), 10U);
}

TEST_F(Planner, AStepAmongSkippedCommitsIsARange) {
  for (std::size_t commit = 480; commit <= 520; ++commit) {
    driver.evidence.builds[commit].state = model::BuildState::Skipped;
  }
  step(500, 10);
  ASSERT_EQ(named(), Commits({521}));
  EXPECT_EQ(findings.steps[0].before, 479U);
  EXPECT_TRUE(findings.failures.empty());
}

TEST_F(Planner, MeasuresBothSidesOfASwitch) {
  driver.evidence.switches = {333};
  named();
  EXPECT_EQ(driver.evidence.builds.count(332) + driver.evidence.builds.count(333), 2U);
}

TEST(PlannerProperty, FindsAStepAtEveryPositionOfShortLines) {
  for (std::size_t commits = 1; commits <= 12; ++commits) {
    for (std::size_t culprit = 1; culprit <= commits; ++culprit) {
      World world({.commits = commits}, commits * 100 + culprit);
      world.add_change(culprit, culprit % 2 == 0 ? 0.1 : -0.1, true);
      EXPECT_EQ(answer_in(Driver(world).search().findings, world), Answer({{culprit - 1, culprit}}))
          << commits;
    }
  }
}

TEST(PlannerProperty, BlocksThatAreCutShortDoNoHarm) {
  for (std::size_t seed = 0; seed < 10; ++seed) {
    World world({.steps = {12}}, seed);
    Driver driver(world);
    Dice dice(seed);
    for (auto plan = driver.search(1, 0); !plan.probes.empty(); plan = driver.search(1, 0)) {
      ASSERT_EQ(driver.search(1, 0).probes, plan.probes);
      ASSERT_LT(world.cost(), 400);
      model::LineProbe& probe = plan.probes.front();
      probe.positions.resize(dice.between(1, probe.positions.size()));
      driver.carry_out(probe);
    }
    EXPECT_EQ(answer_in(driver.search().findings, world),
              Answer({world.tightest(*world.steps().begin())}));
  }
}

}  // namespace
}  // namespace culprit::bench
