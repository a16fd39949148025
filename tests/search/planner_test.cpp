#include "search/planner.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <gtest/gtest.h>

#include "bench/driver.h"
#include "search/tuning.h"

namespace culprit::bench {
namespace {

using Reason = model::OpenStep::Reason;

class Planner : public ::testing::Test {
 protected:
  void step(std::size_t commit, double percent) {
    world.add_change(commit, std::log1p(percent / 100), true);
  }

  /// Replaces each value by a function of the commit.
  void values(const std::function<double(std::size_t)>& of) {
    driver.tamper = [of](const search::Subject& subject, model::Observation& run) {
      run.values = {of(number_of(subject.commit))};
    };
  }

  void only_these_matter(const std::vector<std::size_t>& commits) {
    std::vector<bool> inert(1001, true);
    for (const std::size_t commit : commits) {
      inert[commit] = false;
    }
    driver.end_at(1000, {.inert_among = [inert](auto) { return inert; }});
  }

  /// From `first` on, commits are built with settings that make them half again as slow.
  void switch_settings_at(std::size_t first) {
    driver.end_at(1000, {.settings_along = [first](auto chain) {
                    return chain.size() > 1 ? std::vector<search::SettingsSpan>{{0, 0}, {first, 1}}
                                            : std::vector<search::SettingsSpan>(1);
                  }});
    driver.tamper = [](const search::Subject& subject, model::Observation& run) {
      *run.values[0] *= subject.settings == 1 ? 1.5 : 1;
    };
  }

  /// Searches to the end, and returns the commits that were named, largest step first.
  std::vector<std::size_t> named() {
    answer = driver.search(1, 3000);
    EXPECT_TRUE(answer.tasks.empty()) << "the search does not end";
    findings = answer.report;
    std::vector<std::size_t> commits(findings.steps.size());
    std::ranges::transform(findings.steps, commits.begin(),
                           [](const model::Step& step) { return number_of(step.span.after); });
    return commits;
  }

  using Commits = std::vector<std::size_t>;
  World world{{.commits = 1000, .sigma = 0.005}, 1};
  Driver driver{world};
  search::Answer answer;
  model::Report findings;
};

TEST_F(Planner, MeasuresTheEndsFirst) {
  step(300, 20);
  EXPECT_NEAR(*driver.search(1, 3).report.metrics[0].total->change, 0.2, 0.03);
  EXPECT_EQ(world.builds(), 2U);
}

TEST_F(Planner, EstimatesTheWorkBeforeAnyIsDone) {
  step(300, 10);
  step(700, 10);
  const model::Estimate estimate = driver.plan().remaining;
  named();
  EXPECT_NEAR(estimate.builds / static_cast<double>(world.builds()), 1, 0.25);
  EXPECT_NEAR(estimate.runs / static_cast<double>(world.runs()), 1, 0.4);
}

TEST_F(Planner, SettlesTheLargestRegressionFirst) {
  step(200, 8);
  step(800, 30);
  const auto early = driver.search(1, 30).report;
  ASSERT_EQ(early.steps.size(), 1U);
  EXPECT_EQ(early.steps[0].span.after, id_of(800));
  ASSERT_EQ(early.undecided.size(), 1U);
  EXPECT_EQ(early.undecided[0].reason, Reason::Unfinished);
}

TEST_F(Planner, LeavesOutWhatWasNotAskedFor) {
  step(200, 8);
  step(500, -30);
  step(800, 20);
  driver.question.policy.only = model::Only::Regressions;
  driver.question.policy.top = 1;
  EXPECT_EQ(named(), Commits({800}));
  ASSERT_EQ(findings.undecided.size(), 2U);
  EXPECT_EQ(findings.undecided[0].reason, Reason::NotAsked);
}

TEST_F(Planner, TriesASuspectFirst) {
  step(321, 10);
  driver.question.suspects = {id_of(321)};
  driver.question.policy.top = 1;
  driver.question.policy.resolution = 1;
  EXPECT_EQ(named(), Commits({321}));
  EXPECT_EQ(driver.record.builds.size(), 4U);
  EXPECT_EQ(world.builds(), 5U) << "one confirms it";
}

TEST_F(Planner, StopsWhenTheEndsDoNotDifferAsExpected) {
  driver.question.policy.expect = 0.12;
  named();
  EXPECT_TRUE(findings.not_reproduced);
  EXPECT_EQ(world.builds(), 2U);
}

TEST_F(Planner, GoesOnWhenTheyDo) {
  step(400, 11);
  driver.question.policy.expect = 0.12;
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
  const model::MetricReport& summary = findings.metrics[0];
  EXPECT_NEAR((1 + *findings.steps[0].span.difference.change) *
                  (1 + *findings.gradual[0].difference.change) * (1 + summary.remainder),
              1 + *summary.total->change, 1e-9);
  EXPECT_NEAR(summary.remainder, 0, 0.03);
}

TEST_F(Planner, AMachineThatLurchesIsReportedAndNoCommit) {
  driver.tamper = [this](const search::Subject&, model::Observation& run) {
    *run.values[0] *= world.runs() > 6 ? 1.2 : 1;
  };
  EXPECT_EQ(named(), Commits());
  EXPECT_TRUE(findings.gradual.empty());
  ASSERT_EQ(findings.machine_shifts.size(), 1U);
  EXPECT_NEAR(findings.machine_shifts[0].change, 0.2, 0.06);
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
  EXPECT_NEAR(*findings.steps[0].span.difference.change, 999, 20);
}

TEST_F(Planner, AStepFromZeroHasNoRatio) {
  values([](std::size_t commit) { return commit < 123 ? 0 : 4; });
  ASSERT_EQ(named(), Commits({123}));
  EXPECT_FALSE(findings.steps[0].span.difference.change);
  EXPECT_TRUE(findings.steps[0].span.difference.regression);
}

TEST_F(Planner, AStrayZeroBluntsNothing) {
  std::size_t runs = 0;
  values([&](std::size_t commit) {
    const double level = commit < 123 ? 100 : 110;
    return ++runs % 15 == 2 ? 0 : level;
  });
  ASSERT_EQ(named(), Commits({123}));
  EXPECT_NEAR(*findings.steps[0].span.difference.change, 0.1, 0.005);
}

TEST_F(Planner, NoiseAroundZeroIsNoStep) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Dice dice(seed);
    driver.record.builds.clear();
    driver.record.runs.clear();
    values([&](std::size_t commit) { return (commit < 123 ? 0 : 10) + dice.normal(); });
    EXPECT_EQ(named(), Commits({123})) << seed;
  }
}

TEST_F(Planner, NegativeValuesStepLikeOthers) {
  values([](std::size_t commit) { return commit < 123 ? -50 : -40; });
  ASSERT_EQ(named(), Commits({123}));
  EXPECT_NEAR(findings.steps[0].span.difference.after, -40, 0.1);
  EXPECT_TRUE(findings.steps[0].span.difference.regression);
}

TEST_F(Planner, ACoarseTimerWillDo) {
  Dice dice(1);
  values([&](std::size_t commit) {
    return std::round((commit < 600 ? 20.4 : 24.4) + 0.3 * dice.normal());
  });
  EXPECT_EQ(named(), Commits({600}));
}

TEST_F(Planner, EachMetricIsJudgedByItsOwnRules) {
  driver.record.metrics = {{.name = "rate", .higher_is_better = true},
                           {.name = "idle", .min_change = 1},
                           {.name = "noted", .bisect = false},
                           {.name = "absent"}};
  driver.tamper = [](const search::Subject& subject, model::Observation& run) {
    const std::size_t commit = number_of(subject.commit);
    run.values = {commit < 200 ? 100 : 120, commit < 500 ? 0.4 : 0.5, commit < 800 ? 1 : 2,
                  std::nullopt};
  };
  ASSERT_EQ(named(), Commits({200}));
  EXPECT_FALSE(findings.steps[0].span.difference.regression);
  EXPECT_NEAR(*findings.metrics[2].total->change, 1, 0.01);
  EXPECT_LT(world.builds(), 18U);
}

TEST_F(Planner, InertCommitsCostNothing) {
  step(600, 10);
  only_these_matter({100, 600, 900});
  EXPECT_EQ(named(), Commits({600}));
  EXPECT_LE(world.builds(), 8U);
}

TEST_F(Planner, AWrongHintHidesNoStep) {
  step(600, 10);
  only_these_matter({100});
  EXPECT_EQ(named(), Commits({600}));
}

TEST_F(Planner, EqualArtifactsShareTheirRuns) {
  driver.end_at(100);
  for (std::size_t commit = 0; commit <= 100; ++commit) {
    const search::Artifact artifact = commit < 43 ? 0 : 1;
    driver.record.builds[{id_of(commit)}] = {
        .artifact = artifact, .successes = {{1, artifact}, {commit < 43 ? 2 : 3, artifact}}};
  }
  step(43, 10);
  EXPECT_EQ(named(), Commits({43}));
  EXPECT_LE(world.runs(), 12U);
}

TEST_F(Planner, BrokenEndsMoveInward) {
  world.break_commits(0, 40);
  world.break_commits(877, 1000);
  step(500, 10);
  EXPECT_EQ(named(), Commits({500}));
  EXPECT_EQ(answer.moved_old_end, id_of(41));
  EXPECT_EQ(answer.moved_new_end, id_of(876));
  EXPECT_EQ(findings.failures.back().first, id_of(877));
  EXPECT_TRUE(findings.failures.back().first_is_exact);
}

TEST_F(Planner, FindsWhereTimeoutsBeginButForgivesOneFlakyRun) {
  driver.tamper = [this](const search::Subject& subject, model::Observation& run) {
    if (number_of(subject.commit) >= 700 || world.runs() == 6) {
      run.failure = model::Outcome::Timeout;
      run.values.clear();
    }
  };
  named();
  ASSERT_EQ(findings.failures.size(), 1U);
  EXPECT_EQ(findings.failures[0].kind, model::Outcome::Timeout);
  EXPECT_EQ(findings.failures[0].first, id_of(700));
}

TEST_F(Planner, ALineOnWhichNothingWorksEndsSoon) {
  world.break_commits(0, 1000);
  named();
  EXPECT_EQ(findings.failures.size(), 1U);
  EXPECT_LE(world.builds(), 10U);
}

TEST_F(Planner, AStepAmongSkippedCommitsIsARange) {
  for (std::size_t commit = 480; commit <= 520; ++commit) {
    driver.record.builds[{id_of(commit)}].state = model::BuildState::Skipped;
  }
  step(500, 10);
  ASSERT_EQ(named(), Commits({521}));
  EXPECT_EQ(findings.steps[0].span.before, id_of(479));
  EXPECT_TRUE(findings.failures.empty());
}

TEST_F(Planner, TellsASwitchOfSettingsFromAStepAtTheSameCommit) {
  switch_settings_at(333);
  step(333, 20);
  ASSERT_EQ(named(), Commits({333}));
  EXPECT_NEAR(*findings.steps[0].span.difference.change, 0.2, 0.03);
  ASSERT_EQ(findings.switches.at(0).effects.size(), 1U);
  EXPECT_NEAR(*findings.switches[0].effects[0].difference.change, 0.5, 0.03);
  EXPECT_EQ(findings.switches[0].effects[0].commits, 0U);
}

TEST_F(Planner, ASwitchThatNoCommitBridgesBlamesNeither) {
  switch_settings_at(333);
  for (const search::Subject bridge : {search::Subject{id_of(332), 1}, {id_of(333), 0}}) {
    driver.record.builds[bridge].state = model::BuildState::Broken;
  }
  EXPECT_EQ(named(), Commits());
  EXPECT_EQ(findings.switches.at(0).effects.at(0).commits, 1U);
  EXPECT_TRUE(findings.failures.empty());
}

TEST_F(Planner, ExactFiguresAreRunAgainOnlyToConfirm) {
  values([](std::size_t commit) { return (commit < 300 ? 100 : 111) + (commit < 700 ? 0 : 2); });
  ASSERT_EQ(named(), Commits({300}));
  EXPECT_NEAR(*findings.steps[0].span.difference.change, 0.11, 1e-9);
  EXPECT_EQ(driver.record.builds.count({id_of(700)}), 0U) << "a change of 2% was chased";
  // Beyond a run of each build: the new end's, one of the old end, and two of each side.
  EXPECT_EQ(world.runs(), driver.record.builds.size() + (search::runs_of_new_end - 1) + 1 + 4);
}

TEST_F(Planner, StepsCloseTogetherShareTheRebuildsOfTheLevelBetweenThem) {
  values([](std::size_t commit) { return commit == 500 || commit == 501 ? 130 : 100; });
  driver.question.suspects = {id_of(500), id_of(502)};
  ASSERT_EQ(named().size(), 2U);
  // Three for the peak, and at most one more for each step.
  EXPECT_LE(world.builds() - driver.record.builds.size(), 5U);
}

TEST_F(Planner, ALongSearchThatMetNoOddBuildRebuildsOneSideOfItsLastStep) {
  values([](std::size_t commit) {
    return 100 + (commit < 300 ? 0 : 50) + (commit < 600 ? 0 : 30) + (commit < 800 ? 0 : 14);
  });
  ASSERT_EQ(named().size(), 3U);
  const auto builds_of = [&](std::size_t commit) {
    return driver.record.builds.at({id_of(commit)}).successes.size();
  };
  EXPECT_EQ(builds_of(799) + builds_of(800), 3U);
}

TEST_F(Planner, AnEndThatAloneHasItsLevelIsBuiltFarMoreOftenThanItsChild) {
  values([](std::size_t commit) { return commit == 0 ? 100 : 108; });
  ASSERT_EQ(named(), Commits({1}));
  EXPECT_GE(driver.record.builds.at({id_of(0)}).successes.size(), 5U);
  EXPECT_LE(driver.record.builds.at({id_of(1)}).successes.size(), 2U);
}

TEST(ALoneSlowCommit, IsBuiltMoreOftenIfTheNextUndoesAllOfItsStep) {
  const auto builds_if_next_is = [](double level) {
    World world({.commits = 1000, .sigma = 0, .jitter = 0}, 1);
    Driver driver(world);
    driver.tamper = [&](const search::Subject& subject, model::Observation& run) {
      const std::size_t commit = number_of(subject.commit);
      run.values = {commit > 500 ? level : 100 + (commit == 500 ? 30 : 0)};
    };
    EXPECT_EQ(driver.search().report.steps.size(), 2U);
    return driver.record.builds.at({id_of(500)}).successes.size();
  };
  EXPECT_GT(builds_if_next_is(100), builds_if_next_is(107));
}

TEST_F(Planner, FirstRunsThatAreHighWithinTheNoiseAreNotTakenForCold) {
  std::map<std::size_t, std::size_t> runs;
  driver.tamper = [&](const search::Subject& subject, model::Observation& run) {
    constexpr std::array offsets{3.0, 0.0, -1.5, 1.0, -1.0, 0.5};
    const std::size_t commit = number_of(subject.commit);
    const std::size_t number = runs[commit]++;
    run.values = {(commit < 300 ? 100 : 120) +
                  (runs.size() > 4 ? 0 : offsets.at(number % offsets.size()))};
  };
  EXPECT_EQ(named(), Commits({300}));
}

TEST_F(Planner, AStepOfAnotherWorkloadTakesItsPlaceAmongTheTop) {
  step(200, 8);
  step(800, 30);
  driver.question.policy.top = 2;
  driver.question.rivals = {0.15};
  EXPECT_EQ(named(), Commits({800}));
}

TEST_F(Planner, ARemainderAboveTheThresholdSaysWhereItArose) {
  values([](std::size_t commit) {
    const auto changes = std::ranges::count_if(Commits{100, 300, 700, 900},
                                               [&](std::size_t at) { return at <= commit; });
    return std::pow(1.02, changes) * (commit < 500 ? 1 : 3);
  });
  ASSERT_EQ(named(), Commits({500}));
  const model::MetricReport& metric = findings.metrics[0];
  EXPECT_NEAR(metric.remainder, 0.0824, 0.001);
  ASSERT_EQ(metric.unexplained.size(), 2U);
  EXPECT_NEAR(*metric.unexplained[0].difference.change, 0.04, 0.005);
  EXPECT_NEAR(*metric.unexplained[1].difference.change, 0.04, 0.005);
}

TEST(PlannerProperty, FindsAStepAtEveryPositionOfShortLines) {
  for (std::size_t commits = 1; commits <= 12; ++commits) {
    for (std::size_t culprit = 1; culprit <= commits; ++culprit) {
      World world({.commits = commits}, commits * 100 + culprit);
      world.add_change(culprit, culprit % 2 == 0 ? 0.1 : -0.1, true);
      EXPECT_EQ(answer_in(Driver(world).search().report, world), Answer({{culprit - 1, culprit}}))
          << commits;
    }
  }
}

TEST(PlannerProperty, BlocksThatAreCutShortDoNoHarm) {
  for (std::size_t seed = 0; seed < 10; ++seed) {
    World world({.steps = {12}}, seed);
    Driver driver(world);
    Dice dice(seed);
    for (auto plan = driver.search(1, 0); !plan.tasks.empty(); plan = driver.search(1, 0)) {
      ASSERT_EQ(driver.search(1, 0).tasks, plan.tasks);
      ASSERT_LT(world.cost(), 400);
      search::Task& probe = plan.tasks.front();
      probe.subjects.resize(dice.between(1, probe.subjects.size()));
      driver.carry_out(probe);
    }
    EXPECT_EQ(answer_in(driver.search().report, world),
              Answer({world.tightest(*world.steps().begin())}));
  }
}

TEST(PlannerProperty, AnExactChangeUnderTheThresholdIsMinor) {
  World world({.commits = 3, .sigma = 0, .jitter = 0}, 1);
  world.add_change(2, std::log1p(0.04), false);
  EXPECT_TRUE(search_in(world).steps.empty());
}

TEST(PlannerProperty, ALargeStepTakesNoRebuildsForTheSmallOneBesideIt) {
  World world({.commits = 5000, .sigma = 0, .jitter = 0}, 1);
  world.add_change(1200, std::log1p(-0.06), true);
  world.add_change(1201, std::log1p(2.0), true);
  Driver driver(world);
  driver.question.policy.top = 1;
  ASSERT_EQ(driver.search().report.steps.size(), 1U);
  EXPECT_LE(world.builds(), driver.record.builds.size() + 2);
}

TEST(PlannerProperty, ACommitThatFailsLeavesNoWiderGap) {
  for (std::size_t broken = 100; broken < 1000; broken += 100) {
    World world({.sigma = 0, .jitter = 0}, 1);
    world.break_commits(broken, broken + 50);
    EXPECT_LE(search_in(world).longest_unmeasured, 125U) << broken;
  }
}

class RareFailures : public ::testing::Test {
 protected:
  RareFailures() { driver.question.failure_rate = 0.05; }

  void add_runs(std::size_t commit, std::size_t failed, std::size_t runs) {
    driver.tamper = [&](const search::Subject&, model::Observation& run) {
      if (failed > 0) {
        --failed;
        run.values.clear();
        run.failure = model::Outcome::Boot;
      }
    };
    driver.carry_out({search::Task::Kind::Build, {{id_of(commit)}}});
    driver.carry_out({search::Task::Kind::Run, {runs, {id_of(commit)}}});
    driver.tamper = {};
  }

  World world{{.commits = 200, .sigma = 0, .jitter = 0}, 1};
  Driver driver{world};
};

TEST_F(RareFailures, CostNoRunsOfEarlyCommitsUntilOneIsSeen) {
  EXPECT_TRUE(driver.search().report.finished);
  const auto early = std::ranges::count_if(driver.record.runs, [](const search::RunRecord& run) {
    return number_of(run.subject.commit) <= 50;
  });
  EXPECT_LT(early, 20);
  EXPECT_GT(driver.record.runs.size(), 100U);
}

TEST_F(RareFailures, AreNotCountedFurtherAtACommitWhoseRateIsKnown) {
  // Either the old end is better than the commits after it, or the new end is worse.
  for (const auto& [commit, failed, runs] : std::vector<std::array<std::size_t, 3>>{{0, 0, 39},
                                                                                    {25, 1, 84},
                                                                                    {26, 7, 212},
                                                                                    {27, 12, 210},
                                                                                    {28, 4, 105},
                                                                                    {31, 25, 574},
                                                                                    {38, 4, 32},
                                                                                    {50, 5, 65},
                                                                                    {75, 2, 16},
                                                                                    {100, 5, 121},
                                                                                    {111, 4, 56},
                                                                                    {125, 4, 41},
                                                                                    {150, 1, 13},
                                                                                    {175, 1, 31},
                                                                                    {184, 3, 23},
                                                                                    {200, 7, 44}}) {
    add_runs(commit, failed, runs);
  }
  const std::vector<search::Subject> next = driver.plan().tasks.at(0).subjects;
  EXPECT_GT(std::ranges::count(next, id_of(0), &search::Subject::commit), 0);
  EXPECT_EQ(std::ranges::count(next, id_of(31), &search::Subject::commit), 0);
}

TEST(PeriodicStalls, NameNobody) {
  for (std::size_t period = 2; period <= 8; ++period) {
    for (std::size_t phase = 0; phase < period; ++phase) {
      World world({.commits = 16, .sigma = 0, .jitter = 0}, 1);
      Driver driver(world);
      driver.tamper = [&](const search::Subject&, model::Observation& run) {
        *run.values[0] *= world.runs() % period == phase ? 3 : 1;
      };
      EXPECT_TRUE(driver.search().report.steps.empty()) << phase << " of " << period;
    }
  }
}

}  // namespace
}  // namespace culprit::bench
