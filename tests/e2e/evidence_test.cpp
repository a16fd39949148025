// Good runs that are easy to weigh wrongly.
#include <fmt/format.h>

#include "project.h"

namespace culprit::e2e {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Evidence : public Project {
 protected:
  Evidence() { config.build_command = R"(test ! -s broken && cp cost* "$CULPRIT_OUT")"; }

  /// Does `what` in every `period`-th run of the builds that have the file cost-odd.
  void every(int period, const std::string& what) {
    config.workload_command = fmt::format(
                                  "if [ -e \"$CULPRIT_OUT/cost-odd\" ]; then echo >> n; "
                                  "if [ $(($(wc -l < n) % {})) = 0 ]; then {}; fi; fi\n",
                                  period, what) +
                              config.workload_command;
  }

  /// Each commit prints its own text as the figure.
  void print_each(const Words& figures) {
    std::map<std::size_t, Files> history;
    for (const std::string& figure : figures) {
      history.emplace(history.size(), Files{{"cost", figure}});
    }
    make_history(figures.size() - 1, history);
    config.workload_command = R"sh(echo "value $(cat "$CULPRIT_OUT/cost")")sh";
    config.metrics = "[[metric]]\nname = \"value\"\nregex = 'value (.+)'";
  }
};

/// Each build takes in a cost that stands for a library of the host.
class Library : public Evidence {
 protected:
  Library() {
    config.build_command += R"( && cp "$PROJECT/library" "$CULPRIT_OUT/cost-library")";
    install("0\n");
  }

  void install(const std::string& cost) const { vm::write_file(home() / "library", cost); }
};

TEST_F(Library, ThatChangesBeforeNarrowIsNoHunksFault) {
  make_history(
      4, {{3, {{"cost-a", "0\n"}, {"cost-b", "0\n"}, {"cost-c", "20\n"}, {"cost-d", "0\n"}}}});
  search();
  install("30\n");
  EXPECT_TRUE(culprit({"narrow"}).exit.ok());
  const auto parts = report()["steps"][0]["narrowing"]["parts"];
  ASSERT_EQ(parts.size(), 1U);
  EXPECT_EQ(parts[0]["name"], "cost-c");
}

TEST_F(Library, ThatChangesBeforeVerifyTakesNothingBack) {
  make_history(4, {{3, {{"cost-slow", "20\n"}}}});
  search();
  install("-20\n");
  vm::write_file(home() / "idle.patch", "--- /dev/null\n+++ b/cost-idle\n@@ -0,0 +1 @@\n+0\n");
  EXPECT_TRUE(culprit({"verify", "1", "--patch", "idle.patch"}).exit.ok());
  EXPECT_NEAR(report()["steps"][0]["verifications"][0]["recovered"], 0, 0.01);
}

TEST_F(Library, ThatChangesBetweenComparisonsMakesNoCommitWorse) {
  make_history(4);
  EXPECT_TRUE(culprit({"compare", commits[0], commits[2]}).exit.ok());
  install("30\n");
  EXPECT_EQ(culprit({"compare", commits[0], commits[4], "--fail-on-regression"}).exit.code, 0);
  EXPECT_EQ(culprit({"compare", commits[0], commits[2], "--fail-on-regression"}).exit.code, 0);
  EXPECT_EQ(sql("SELECT count(*) FROM builds"), 4) << "a finished comparison needs no build";
}

TEST_F(Evidence, ColdBuildsStopTheSearchAndWarmUpsCureThem) {
  make_history(30, {{11, {{"cost-slow", "40\n"}}}});
  config.workload_command =
      "echo >> seen.$CULPRIT_COMMIT\n"
      "echo $((15 * ($(wc -l < seen.$CULPRIT_COMMIT) <= 2))) > \"$CULPRIT_OUT/cost-cold\"\n" +
      config.workload_command;
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "add 2 to its `warmups`"));
  EXPECT_THAT(culprits_in(report()), IsEmpty());
  config.workload = "warmups = 2";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[11]));
}

class TwoOddRuns : public Evidence, public ::testing::WithParamInterface<std::pair<int, int>> {};

TEST_P(TwoOddRuns, BesideTheCulpritNameNobodyElse) {
  make_history(32, {{17, {{"cost-slow", "20\n"}}}});
  config.workload_command =
      fmt::format(
          "if [ $CULPRIT_COMMIT = {} ]; then echo >> n; [ $(wc -l < n) -gt 2 ] || exec echo value "
          "{}; fi\n",
          commits.at(static_cast<std::size_t>(GetParam().first)), GetParam().second) +
      config.workload_command;
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[17]));
}

INSTANTIATE_TEST_SUITE_P(At, TwoOddRuns, ::testing::Values(std::pair(16, 120), std::pair(17, 100)));

TEST_F(Evidence, RunsThatStallFromACommitOnAreAStepOfTheMean) {
  make_history(30, {{17, {{"cost-odd", "0\n"}, {"cost-idle", "0\n"}}}});
  every(3, "exec echo value 300");
  const auto found = search();
  ASSERT_THAT(culprits_in(found), ElementsAre(commits[17]));
  EXPECT_NEAR(found["steps"][0]["change"], 0.67, 0.2);
  EXPECT_NEAR(found["metrics"][0]["total"]["change"], found["steps"][0]["change"], 0.01);
  EXPECT_EQ(found["steps"][0]["bad_runs"]["rate_before"], 0);
  EXPECT_THAT(culprit({"report"}).out, HasSubstr("This is a change of the mean"));
  EXPECT_THAT(culprit({"narrow"}).out, HasSubstr("- cost-odd"));
}

TEST_F(Evidence, SlowRunsThatCannotBeAmongTheTopAreNotSearched) {
  make_history(60, {{5, {{"cost-slow", "900\n"}}}, {37, {{"cost-odd", "0\n"}}}});
  every(3, "exec echo value 2000");
  EXPECT_TRUE(culprit({"run", "old..new", "--top", "1"}).exit.ok());
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[5]));
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[5], commits[37]));
}

TEST_F(Evidence, SlowRunsAreNotSearchedWhereOnlyImprovementsAreAsked) {
  make_history(60, {{37, {{"cost-odd", "0\n"}}}});
  every(3, "exec echo value 300");
  EXPECT_TRUE(culprit({"run", "old..new", "--only", "improvements"}).exit.ok());
  EXPECT_THAT(culprits_in(report()), IsEmpty());
  EXPECT_TRUE(culprit({"run", "old..new", "--only", "regressions"}).exit.ok());
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[37]));
}

TEST_F(Evidence, TwoNoisyRunsInFiveThatBecomeSlowAreFound) {
  make_history(16, {{9, {{"cost-odd", "0\n"}}}});
  config.workload_command = R"sh(echo >> runs; value=1000
if [ -e "$CULPRIT_OUT/cost-odd" ]; then
  echo >> n; case $(($(wc -l < n) % 5)) in 2|4) value=2000; esac
fi
echo value $((value + $(wc -l < runs) * 7 % 11)))sh";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[9]));
}

TEST_F(Evidence, SlowRunsThatEveryCommitHasAreMentionedAndBlameNobody) {
  make_history(16, {{0, {{"cost-odd", "0\n"}}}});
  every(4, "exec echo value 300");
  const auto found = search();
  EXPECT_THAT(culprits_in(found), IsEmpty());
  EXPECT_THAT(found["notes"].dump(), HasSubstr("runs were far worse in value"));
}

TEST_F(Evidence, ALastDigitThatTurnsOverIsNoStep) {
  print_each({"0.003 ms", "0.003 ms", "0.003 ms", "0.004 ms", "0.004 ms"});
  const auto found = search();
  EXPECT_THAT(culprits_in(found), IsEmpty());
  EXPECT_EQ(found["undecided"][0]["reason"], "rounding");
  EXPECT_EQ(found["cost"]["builds"], 5);
  EXPECT_EQ(culprit({"compare", "old", "new", "--fail-on-regression"}).exit.code, 0);
}

TEST_F(Evidence, TooFewDigitsAreNoProofOfNoStep) {
  print_each({"1.0 s", "1.0 s", "1.0 s"});
  EXPECT_THAT(culprit({"run", "old..new"}).out, HasSubstr("but value has too few digits"));
}

TEST_F(Evidence, SeveralDigitsAreAStepThatIsOnlyAsExactAsThey) {
  print_each({"1.0 s", "1.0 s", "1.5 s"});
  const auto found = search();
  ASSERT_THAT(culprits_in(found), ElementsAre(commits[2]));
  EXPECT_LT(found["steps"][0]["interval"][0], 1.45 / 1.05 - 1);
}

TEST_F(Evidence, AWholeCountIsExact) {
  print_each({"3", "3", "4"});
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[2]));
}

TEST_F(Evidence, AColumnThatCrashesEveryOtherRunIsARegression) {
  make_history(1, {{1, {{"cost-odd", "0\n"}}}});
  every(2, "exit 139");
  const vm::Output output = culprit({"compare", "old", "new", "--fail-on-regression"});
  EXPECT_EQ(output.exit.code, 1);
  EXPECT_THAT(output.out, HasSubstr("it failed the workload"));
}

TEST_F(Evidence, AFlakyNewEndIsFoundWhereTheEndsDiverge) {
  make_history(30, {{4, {{"cost-odd", "0\n"}}}});
  repo.git({"checkout", "--quiet", "-b", "stable", "old"});
  repo.commit_each({{{"backport", "1"}}, {{"backport", "2"}}});
  every(2, "exit 1");
  EXPECT_EQ(culprit({"run", "stable..new", "--fail-on-regression"}).exit.code, 1);
  EXPECT_EQ(report()["failures"][0]["first"], commits[4]);
}

TEST_F(Evidence, TheNewEndsOwnErrorIsQuoted) {
  make_history(24, {{5, {{"broken", "no rule makes table.h"}}}, {14, {{"broken", "pack_init"}}}});
  config.build_command = "test ! -s broken || cat broken >&2; " + config.build_command;
  EXPECT_THAT(culprit({"run", "old..new"}).out, ContainsRegex("table.h.*pack_init"));
}

TEST_F(Evidence, AnOutageThatExitsWith125SkipsNoCommit) {
  make_history(12, {{7, {{"cost-slow", "20\n"}}}});
  config.workload_command = "echo >> runs; [ -e mended -o $(wc -l < runs) -le 6 ] || exit 125\n" +
                            config.workload_command;
  EXPECT_EQ(culprit({"run", "old..new"}).exit.code, 4);
  vm::write_file(home() / "mended", "");
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[7]));
  EXPECT_EQ(found["steps"][0]["kind"], "commit");
}

TEST_F(Evidence, ResumingKeepsTheFailureRate) {
  make_history(8);
  EXPECT_EQ(culprit({"run", "old..new", "--failure-rate", "5%", "--max-runs", "25"}).exit.code, 3);
  EXPECT_EQ(culprit({"run", "--max-runs", "5"}).exit.code, 3);
  EXPECT_EQ(sql("SELECT count(*) FROM runs"), 30);
}

TEST_F(Evidence, TheLimitOfRunsHoldsOverAllStepsOfVerify) {
  make_history(9,
               {{2, {{"cost-a", "20\n"}}}, {5, {{"cost-b", "40\n"}}}, {8, {{"cost-c", "60\n"}}}});
  const int searched = search()["cost"]["runs"];
  EXPECT_EQ(culprit({"verify", "all", "--max-runs", "6"}).exit.code, 3);
  EXPECT_EQ(sql("SELECT count(*) FROM runs"), searched + 6);
}

TEST_F(Evidence, AnExpectedChangeNeedsItsSignIfItHasOne) {
  make_history(8, {{4, {{"cost", "75\n"}}}});
  culprit({"run", "old..new", "--expect", "+33%"});
  EXPECT_EQ(report()["not_reproduced"], true);
  EXPECT_EQ(search({"--expect", "-25%"})["not_reproduced"], false);
  EXPECT_EQ(search({"--expect", "33%"})["not_reproduced"], false);
}

TEST_F(Evidence, ANarrowerQuestionTakesBackNoFinding) {
  make_history(40, {{9, {{"cost", "70\n"}}}, {30, {{"cost-slow", "14\n"}}}});
  search();
  EXPECT_THAT(culprits_in(search({"--top", "1", "--only", "regressions"})),
              ElementsAre(commits[9], commits[30]));
}

TEST_F(Evidence, ASecondWorkloadStrandsNoFinding) {
  make_history(4, {{3, {{"cost-slow", "20\n"}}}});
  config.source = "range = \"old..\"\nbranch = \"main\"";
  config.workload = "name = \"first\"";
  EXPECT_EQ(culprit({"nightly"}).exit.code, 1);
  repo.commit_each({{{"notes", "a"}}, {{"cost-slow", "0\n"}}, {{"notes", "b"}}});
  const vm::Command night = command({"nightly"});
  std::string text = config_text();
  vm::write_file(
      home() / "culprit.toml",
      text.replace(text.find("[workload]"), std::string("[workload]").size(),
                   "[[workload]]\nname = \"second\"\ncommand = \"echo value 5\"\n[[workload]]"));
  EXPECT_THAT(vm::run(night).out, HasSubstr("Fixed F1: first.value"));
}

TEST_F(Evidence, TheLargestRegressionIsNamedBeforeSmallerOnesAreSearched) {
  make_history(171,
               {{20, {{"cost", "150\n"}}}, {90, {{"cost", "162\n"}}}, {130, {{"cost", "1620\n"}}}});
  EXPECT_EQ(culprit({"run", "old..new", "--max-runs", "20"}).exit.code, 3);
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[130]));
}

TEST_F(Evidence, ASlowdownPastTheTimeoutIsARegressionThatCanBeProved) {
  make_history(6, {{4, {{"cost-odd", "0\n"}, {"cost-idle", "0\n"}}}});
  every(1, "sleep 60");
  config.workload = "timeout = \"0.5s\"";
  const std::string text = culprit({"run", "old..new"}).out;
  EXPECT_THAT(text, HasSubstr("a regression past the timeout"));
  EXPECT_THAT(text, ContainsRegex("to over 0.5 s.*Author:.*Files: +cost-idle, cost-odd"));
  EXPECT_THAT(culprit({"narrow", commits[4]}).out, HasSubstr("- cost-odd"));
  EXPECT_THAT(culprit({"verify"}).out, HasSubstr("takes back 100%"));
  EXPECT_EQ(report()["failures"][0]["step"]["narrowing"]["parts"][0]["name"], "cost-odd");
}

TEST_F(Evidence, ABuildFailureCanBeNarrowedAndVerified) {
  make_history(6, {{4, {{"broken", "yes\n"}, {"cost-idle", "0\n"}}}});
  search();
  EXPECT_THAT(culprit({"narrow"}).out, HasSubstr("- broken"));
  vm::write_file(home() / "idle.patch", "--- /dev/null\n+++ b/more\n@@ -0,0 +1 @@\n+0\n");
  EXPECT_THAT(culprit({"verify", "--patch", "idle.patch"}).out, HasSubstr("from 100% to 100%"));
  vm::write_file(home() / "fix.patch", "--- a/broken\n+++ /dev/null\n@@ -1 +0,0 @@\n-yes\n");
  EXPECT_THAT(culprit({"verify", "--patch", "fix.patch"}).out, HasSubstr("from 100% to 0%"));
}

TEST_F(Evidence, ALeastChangeDoesNotWidenTheInterval) {
  make_history(4);
  config.workload_command = "echo >> n; echo value 0.$((190 + $(wc -l < n) * 7 % 23)) s";
  config.metrics += "\nmin_change = \"1 s\"";
  const auto interval = search()["metrics"][0]["total"]["interval"];
  EXPECT_GT(interval[0], -0.3);
  EXPECT_LT(interval[1], 0.3);
}

TEST_F(Evidence, ACountForEachOperationIsExact) {
  print_each({"3 allocs/op", "3 allocs/op", "4 allocs/op"});
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[2]));
}

TEST_F(Evidence, AWholeNumberOfMillisecondsIsRounded) {
  print_each({"3 ms/op", "3 ms/op", "4 ms/op"});
  EXPECT_THAT(culprits_in(search()), IsEmpty());
}

}  // namespace
}  // namespace culprit::e2e
