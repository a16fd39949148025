// Small graphs of the kinds that large projects make, with exact figures.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <memory>

#include "bench/dice.h"
#include "bench/driver.h"

namespace culprit::bench {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;
using Kind = model::Step::Kind;

class Merges : public ::testing::Test {
 protected:
  std::uint32_t commit(std::vector<std::uint32_t> parents) {
    shape.parents.push_back(std::move(parents));
    return static_cast<std::uint32_t>(shape.parents.size() - 1);
  }

  /// Returns the last. The others have the numbers before it.
  std::uint32_t line(std::uint32_t from, int commits) {
    for (; commits > 0; --commits) {
      from = commit({from});
    }
    return from;
  }

  /// The range ends at the latest commit. Changes are percentages by commit.
  void start(std::size_t old_end, const std::map<std::size_t, double>& changes) {
    shape.old_end = old_end;
    world.emplace(Scenario{.sigma = 0, .jitter = 0, .shape = std::make_shared<Shape>(shape)}, 1);
    for (const auto& [at, percent] : changes) {
      world->add_change(at, std::log1p(percent / 100), true);
    }
    driver.emplace(*world);
  }

  std::vector<std::size_t> named() {
    answer = driver->search(1, 1000);
    EXPECT_TRUE(answer.report.finished);
    std::vector<std::size_t> commits(answer.report.steps.size());
    std::ranges::transform(answer.report.steps, commits.begin(),
                           [](const model::Step& step) { return number_of(step.span.after); });
    return commits;
  }

  Shape shape{.parents = {{}}};
  std::optional<World> world;
  std::optional<Driver> driver;
  search::Answer answer;
};

TEST_F(Merges, WhatBothEndsContainIsNotNamedThoughThereAreTwoMergeBases) {
  const auto one = line(0, 3);
  const auto other = line(0, 3);
  const auto old_end = line(commit({commit({line(0, 1), one}), other}), 2);
  const auto side = line(commit({commit({line(0, 1), one}), other}), 4);
  commit({line(old_end, 2), side});
  for (const std::size_t slow : {one, other}) {
    start(old_end, {{slow, 30}, {side, 10}});
    EXPECT_THAT(named(), ElementsAre(side));
  }
}

TEST_F(Merges, ASmallStepOnABranchHidesNoLargeOneInItsMerge) {
  const auto main = line(0, 4);
  const auto side = line(0, 6);
  const auto merge = commit({main, side});
  line(merge, 2);
  start(0, {{side - 2, 6}, {merge, 40}});
  ASSERT_THAT(named(), ElementsAre(merge, side - 2));
  EXPECT_EQ(answer.report.steps[0].kind, Kind::Interaction);
  EXPECT_NEAR(*answer.report.steps[0].span.difference.change, 0.4, 0.01);
}

TEST_F(Merges, BackMergesCostNoMoreThanALineAndEveryCommitCounts) {
  const auto main = line(0, 33);
  auto tip = line(0, 3);
  const auto guilty = tip;
  for (std::uint32_t merged = 1; merged < main; ++merged) {
    tip = line(commit({tip, merged}), 2);
  }
  commit({main, tip});
  start(0, {{guilty, 20}});
  EXPECT_THAT(named(), ElementsAre(guilty));
  EXPECT_LE(world->builds(), 18U);
  EXPECT_EQ(answer.report.length, shape.parents.size());
}

TEST_F(Merges, AStepComesWithItsBranchsNetEffect) {
  const auto main = line(0, 20);
  const auto side = line(0, 8);
  const auto merge = commit({main, side});
  line(merge, 20);
  start(0, {{side - 5, 34}, {side - 2, -32}});
  ASSERT_THAT(named(), UnorderedElementsAre(side - 5, side - 2));
  for (const model::Step& step : answer.report.steps) {
    EXPECT_THAT(step.merged_by, ElementsAre(id_of(merge)));
    EXPECT_NEAR(*step.branch->change, 1.34 * 0.68 - 1, 0.01);
  }
}

TEST_F(Merges, TheGuiltyBranchIsSearchedWhereTheMainLineDoesNotBuild) {
  auto main = line(0, 5);
  std::vector<std::uint32_t> tips;
  std::vector<std::uint32_t> merges;
  for (int branch = 0; branch < 12; ++branch) {
    tips.push_back(line(2, 10));
    merges.push_back(main = commit({main, tips.back()}));
  }
  line(main, 3);
  start(0, {{tips[7] - 4, 15}});
  for (const std::size_t merge : merges) {
    world->break_commits(merge, merge);
  }
  EXPECT_THAT(named(), ElementsAre(tips[7] - 4));
  EXPECT_LE(answer.report.failures.size(), 1U);
}

TEST_F(Merges, TheMergeIsNamedWhereItsBranchDoesNotBuild) {
  const auto main = line(0, 10);
  const auto side = line(3, 4);
  const auto merge = commit({main, side});
  line(merge, 10);
  start(0, {{side - 1, 15}});
  world->break_commits(side - 3, side);
  ASSERT_THAT(named(), ElementsAre(merge));
  EXPECT_EQ(answer.report.steps[0].kind, Kind::Merge);
  EXPECT_THAT(answer.report.steps[0].candidates, ::testing::Contains(id_of(side - 1)));
  EXPECT_EQ(answer.report.failures.size(), 1U);
}

TEST_F(Merges, TheSearchCanStopAtMerges) {
  const auto main = line(0, 10);
  const auto side = line(3, 40);
  const auto merge = commit({main, side});
  line(merge, 10);
  start(0, {{side - 9, 15}});
  driver->question.policy.stop_at_merges = true;
  ASSERT_THAT(named(), ElementsAre(merge));
  EXPECT_EQ(answer.report.steps[0].kind, Kind::Merge);
  EXPECT_EQ(answer.report.steps[0].span.commits, 41U);
  for (const auto& [subject, build] : driver->record.builds) {
    EXPECT_TRUE(number_of(subject.commit) <= main || number_of(subject.commit) >= merge);
  }
}

TEST_F(Merges, ABranchsCopyOfWhatTheOldEndHasIsNotNamed) {
  const auto old_end = line(0, 4);
  const auto side = line(0, 30);
  const auto merge = commit({line(old_end, 3), side});
  line(merge, 2);
  start(old_end, {{2, 25}, {side - 20, 25}, {merge, -20}});
  EXPECT_THAT(named(), IsEmpty());
  EXPECT_NEAR(answer.report.metrics[0].remainder, 0, 0.01);
}

TEST_F(Merges, AMergeThatMoreThanUndoesItsBranchIsNamedWithIt) {
  const auto main = line(0, 10);
  const auto side = line(3, 8);
  const auto merge = commit({main, side});
  line(merge, 5);
  start(0, {{side - 5, -15}, {merge, 25}});
  EXPECT_THAT(named(), ElementsAre(merge, side - 5));
}

TEST_F(Merges, AMergeIsNotBlamedBeforeItsParentsAndTheirBaseAreMeasured) {
  const auto old_end = line(0, 40);
  const auto side = line(5, 60);
  const auto back_merge = commit({side, 30});
  const auto tip = line(back_merge, 60);
  line(commit({line(old_end, 3), tip}), 3);
  // On its old base the branch gains what the main line had gained, so the two seem level.
  start(old_end, {{20, 15}, {side - 59, 15}});
  EXPECT_THAT(named(), ElementsAre(side - 59));
}

TEST_F(Merges, AMergeWithSeveralBasesIsNotBlamedForWhatAParentBrings) {
  const auto topic = line(0, 200);
  const auto trunk = line(0, 20);
  const auto joined = line(commit({trunk, topic}), 10);
  const auto old_end = line(joined, 10);
  const auto side = line(commit({trunk, topic}), 60);
  const auto tip = line(commit({side, joined}), 60);
  line(commit({line(old_end, 3), tip}), 3);
  start(old_end, {{joined - 5, 15}, {side - 58, 15}});
  EXPECT_THAT(named(), ElementsAre(side - 58));
  EXPECT_THAT(answer.report.undecided, IsEmpty());
  for (const auto base : {topic, trunk}) {
    EXPECT_TRUE(driver->record.builds.contains({id_of(base)})) << base;
  }
}

TEST_F(Merges, AStepNextToTheMergeBaseIsGivenToItsOwnSide) {
  const auto stable = line(0, 1);
  line(0, 4);
  for (const std::size_t guilty : {stable, stable + 1}) {
    start(stable, {{guilty, 25}});
    EXPECT_THAT(named(), ElementsAre(guilty));
  }
}

TEST_F(Merges, ABackportToADivergedOldEndIsNoDifference) {
  const auto stable = line(0, 10);
  const auto main = line(0, 10);
  start(stable, {{stable - 5, 25}, {main - 5, 25}, {main - 1, 10}});
  driver->end_at(main, {.same_change = [](const auto&, const auto&) { return true; }});
  EXPECT_THAT(named(), ElementsAre(main - 1));
  EXPECT_THAT(answer.without_effect, ElementsAre(id_of(main - 5)));
}

TEST_F(Merges, AFixedCostOnASlowBaseIsTheCommitsAndNotTheMerges) {
  const auto old_end = line(0, 4);
  const auto side = line(1, 10);
  line(commit({line(old_end, 3), side}), 3);
  start(old_end, {});
  const auto fast = shape.descendants(3);
  const auto slow = shape.descendants(side - 4);
  for (const double cost : {8.0, 40.0}) {
    driver.emplace(*world);
    driver->tamper = [&](const search::Subject& subject, model::Observation& run) {
      const std::size_t at = number_of(subject.commit);
      run.values = {(fast[at] ? 100 : 200) + (slow[at] ? cost : 0)};
    };
    EXPECT_THAT(named(), ElementsAre(side - 4)) << cost;
  }
}

TEST_F(Merges, ABreakageOnABranchIsOneEntryThatNamesItsCommit) {
  const auto main = line(0, 10);
  const auto side = line(3, 20);
  const auto last = line(commit({main, side}), 10);
  start(0, {});
  world->break_commits(side - 6, last);
  named();
  ASSERT_EQ(answer.report.failures.size(), 1U);
  const model::FailedStretch& failure = answer.report.failures[0];
  EXPECT_EQ(failure.first, id_of(side - 6));
  EXPECT_EQ(failure.commits, 18U);
  EXPECT_TRUE(failure.first_is_exact && failure.reaches_new_end);
}

TEST_F(Merges, NoMergeIsBlamedWhereBranchesCrossAndEqualStepsLieOnThem) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    shape = {.parents = {{}}};
    std::vector tips{line(0, 30), line(0, 10), line(0, 20)};
    const auto cross = [&](int times) {
      for (; times > 0; --times) {
        const std::size_t into = dice.between(0, 2);
        const auto merge = commit({tips[into], tips[(into + dice.between(1, 2)) % 3]});
        tips[into] = line(merge, static_cast<int>(dice.between(1, 40)));
      }
    };
    cross(3);
    const auto old_end = tips[0];
    cross(4);
    const auto new_end = line(commit({commit({line(tips[0], 1), tips[1]}), tips[2]}), 2);
    std::map<std::size_t, double> changes;
    while (changes.size() < 3) {
      if (const std::size_t at = dice.between(1, new_end); shape.parents[at].size() == 1) {
        changes[at] = 15;
      }
    }
    start(old_end, changes);
    for (const std::size_t commit : named()) {
      EXPECT_TRUE(changes.contains(commit)) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace culprit::bench
