#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include "report/render.h"
#include "simulation/faulty_world.h"
#include "testing/git_repo.h"
#include "vm/host/files.h"

namespace culprit::simulation {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSubsetOf;

class Confirming : public ::testing::Test {
 protected:
  Confirming() {
    spdlog::set_level(spdlog::level::off);
    grow(1);
  }

  void grow(std::size_t count) {
    std::vector<std::map<std::string, std::string>> changes;
    for (std::size_t i = commits.size(); i < commits.size() + count; ++i) {
      changes.push_back({{"file" + std::to_string(i), "text"}});
    }
    for (const std::string& hex : repo.commit_each(changes)) {
      commits.push_back(model::CommitId::from_hex(hex));
    }
  }

  void merge_branch(std::size_t fork, std::size_t length) {
    repo.git({"checkout", "--quiet", "-B", "topic", commits.at(fork).hex()});
    grow(length);
    repo.git({"checkout", "--quiet", "main"});
    commits.push_back(model::CommitId::from_hex(repo.merge({"topic"})));
  }

  Trial trial_with(Faults faults) const {
    return {repo.path(), commits.front().hex() + "..main", std::move(faults)};
  }

  vm::TemporaryFolder folder;
  testing::GitRepo repo{folder.path() / "repo"};
  std::vector<model::CommitId> commits;
};

TEST_F(Confirming, BuildsThatDoNotRepeatAreSaidToAndCostFourAStep) {
  grow(60);
  const Faults faults{.steps = {{commits[21], 1.2}}, .noise = 0};
  const Searched plain = search_to_the_end(trial_with(faults));
  Trial stamped = trial_with(faults);
  stamped.faults.stamped = true;
  const Searched other = search_to_the_end(stamped);
  EXPECT_THAT(other.named(), ElementsAre(commits[21]));
  EXPECT_EQ(plain.report.builds_repeat, true);
  EXPECT_EQ(other.report.builds_repeat, false);
  EXPECT_EQ(other.report.cost.builds, plain.report.cost.builds + 3);
}

TEST_F(Confirming, OneOddRunOfARebuildCostsNoBuild) {
  grow(60);
  Trial trial = trial_with({.steps = {{commits[21], 1.2}}, .noise = 0, .stamped = true});
  const Searched plain = search_to_the_end(trial);
  trial.faults.rebuild_with_odd_run = 1;
  const Searched other = search_to_the_end(trial);
  EXPECT_THAT(other.named(), ElementsAre(commits[21]));
  EXPECT_EQ(other.report.cost.builds, plain.report.cost.builds);
}

TEST_F(Confirming, OneOddRunCostsNoBuildOfASteadyCommitWhereOthersVary) {
  grow(60);
  Trial trial =
      trial_with({.steps = {{commits[21], 2}}, .noise = 0, .odd_rebuild = 1, .stamped = true});
  const Searched plain = search_to_the_end(trial);
  // That of the step's own commit, for the last round.
  trial.faults.rebuild_with_odd_run = 6;
  const Searched other = search_to_the_end(trial);
  EXPECT_THAT(other.named(), ElementsAre(commits[21]));
  EXPECT_EQ(other.report.cost.builds, plain.report.cost.builds);
  EXPECT_GT(other.report.cost.runs, plain.report.cost.runs);
}

TEST_F(Confirming, AStepFarLargerThanAnOddBuildTakesFewerRounds) {
  grow(60);
  const auto builds_for = [&](double step) {
    const Searched searched = search_to_the_end(trial_with(
        {.steps = {{commits[21], step}}, .noise = 0, .odd_rebuild = 1, .stamped = true}));
    EXPECT_THAT(searched.named(), ElementsAre(commits[21]));
    return searched.report.cost.builds;
  };
  // Two rounds in place of five, of two builds each.
  EXPECT_EQ(builds_for(2), builds_for(1.2) - 6);
}

TEST_F(Confirming, AnEnvironmentThatMovesIsReportedAndTheStepKeepsItsSize) {
  grow(60);
  const Searched searched = search_to_the_end(
      trial_with({.steps = {{commits[21], 1.2}}, .noise = 0, .environment_moves_at = 10}));
  ASSERT_THAT(searched.named(), ElementsAre(commits[21]));
  EXPECT_TRUE(searched.report.environment_moved_at);
  EXPECT_NEAR(searched.report.metrics[0].total->change.value(), 0.2, 0.005);
}

TEST_F(Confirming, OddBuildsInAFlatHistoryNameNobody) {
  grow(60);
  Trial trial = trial_with({.odd_builds = 0.2, .stamped = true});
  for (trial.seed = 1; trial.seed <= 5; ++trial.seed) {
    EXPECT_THAT(search_to_the_end(trial).named(), IsEmpty()) << trial.seed;
  }
}

TEST_F(Confirming, ARiseOfTheFailureRateIsFoundOnItsBranchWithBothRates) {
  grow(10);
  merge_branch(3, 9);
  grow(10);
  const Searched searched = search_to_the_end(
      trial_with({.failure_rate = 0.05, .flaky_from = commits[15], .later_failure_rate = 0.5}));
  ASSERT_THAT(searched.named(), ElementsAre(commits[15]));
  const model::FailedStretch& failure = searched.report.failures.at(0);
  EXPECT_TRUE(failure.reaches_new_end);
  EXPECT_EQ(failure.kind, model::Outcome::Boot);
  EXPECT_LT(failure.before->rate(), 0.2);
  EXPECT_NEAR(failure.within->rate(), 0.5, 0.2);
}

TEST_F(Confirming, ARiseOfTheFailureRateStopsAtItsMergeIfAskedTo) {
  grow(10);
  merge_branch(3, 9);
  const model::CommitId merge = commits.back();
  grow(10);
  Trial trial = trial_with({.flaky_from = commits[15], .later_failure_rate = 0.5});
  trial.stop_at_merges = true;
  EXPECT_THAT(search_to_the_end(trial).named(), ElementsAre(merge));
}

TEST_F(Confirming, ARareFailureIsFoundWhenAskedFor) {
  grow(20);
  Trial trial = trial_with({.flaky_from = commits[13], .later_failure_rate = 0.05});
  trial.asked_failure_rate = 0.05;
  EXPECT_THAT(search_to_the_end(trial).named(), ElementsAre(commits[13]));
}

class MixedFaults : public Confirming, public ::testing::WithParamInterface<unsigned> {};

TEST_P(MixedFaults, NameNothingInnocentAndLoseNoRun) {
  std::mt19937 random(GetParam());
  const auto below = [&](std::size_t limit) { return random() % limit; };
  grow(3 + below(10));
  std::set<model::CommitId> merges;
  for (std::size_t left = below(3); left > 0; --left) {
    merge_branch(below(commits.size() - 1), 1 + below(8));
    merges.insert(commits.back());
    grow(1 + below(6));
  }
  const auto any_commit = [&] { return commits[1 + below(commits.size() - 1)]; };

  Faults faults{.steps = {{any_commit(), 1.25}, {any_commit(), 0.85}},
                .odd_builds = below(3) == 0 ? 0.2 : 0,
                .stamped = below(2) == 0,
                .outage_from = below(40),
                .outage_length = below(30),
                .outage_of_builds = below(3) > 0,
                .outage_of_runs = below(3) > 0,
                .failure_rate = below(4) == 0 ? 0.05 : 0,
                .later_failure_rate = 0.5,
                .kills = 0.05};
  std::set<model::CommitId> guilty;
  for (const auto& [commit, factor] : faults.steps) {
    guilty.insert(commit);
  }
  if (below(2) == 0) {
    faults.environment_moves_at = below(40);
  }
  if (below(3) == 0) {
    guilty.insert(faults.flaky_from.emplace(any_commit()));
  }
  Trial trial = trial_with(faults);
  trial.seed = GetParam();
  trial.search_settings = below(3) == 0 ? "jobs = 3" : "";
  trial.faults.stalls = below(3) == 0;
  trial.asked_failure_rate = below(4) == 0 ? std::optional(0.2) : std::nullopt;
  trial.stop_at_merges = below(4) == 0;
  if (trial.stop_at_merges) {
    guilty.merge(merges);
  }
  if (below(3) == 0) {
    repo.git({"checkout", "--quiet", "-B", "stable", commits.front().hex()});
    grow(1 + below(4));
    trial.range = "stable..main";
  }

  const Searched searched = search_to_the_end(trial);
  SCOPED_TRACE(report::render(searched.report, report::Format::Text));
  EXPECT_TRUE(searched.report.finished);
  EXPECT_THAT(searched.named(), IsSubsetOf(guilty));
  // Steps that one merge brings in may nearly cancel.
  EXPECT_FALSE(searched.named().empty() &&
               (!trial.stop_at_merges || searched.report.undecided.empty()));
  EXPECT_EQ(searched.report.cost.runs, searched.runs_made);
}

INSTANTIATE_TEST_SUITE_P(Seeds, MixedFaults, ::testing::Range(1U, 31U));

}  // namespace
}  // namespace culprit::simulation
