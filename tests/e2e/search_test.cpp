#include <fmt/format.h>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

using Search = Project;

TEST_F(Search, NamesEveryStepLargestFirst) {
  make_history(200,
               {{1, {{"cost", "110\n"}}}, {90, {{"cost", "154\n"}}}, {200, {{"cost", "123.2\n"}}}});
  const std::string before =
      repo.git({"status", "--short", "--ignored"}) + repo.git({"for-each-ref"});
  const vm::Output run = culprit({"run", "old..new"});
  ASSERT_EQ(run.exit.code, 0) << run.err;
  EXPECT_THAT(run.err, HasSubstr("the ends: value goes from 100 to 123.2"));
  EXPECT_THAT(run.out, HasSubstr("Change 90"));

  const auto found = report();
  EXPECT_EQ(found["state"], "finished");
  ASSERT_THAT(culprits_in(found), ElementsAre(commits[90], commits[200], commits[1]));
  EXPECT_EQ(found["steps"][0]["kind"], "commit");
  EXPECT_EQ(found["steps"][0]["before"], commits[89]);
  EXPECT_NEAR(found["steps"][0]["change"], 0.4, 0.001);
  EXPECT_EQ(found["steps"][0]["regression"], true);
  EXPECT_EQ(found["steps"][1]["regression"], false);
  EXPECT_EQ(found["cost"]["runs"], sql("SELECT count(*) FROM measurements"));
  EXPECT_EQ(repo.git({"status", "--short", "--ignored"}) + repo.git({"for-each-ref"}), before);

  EXPECT_EQ(culprit({"run", "--fail-on-regression"}).exit.code, 1);
  EXPECT_EQ(report()["cost"], found["cost"]);
}

TEST_F(Search, GivesTheTightestRangeAmongCommitsThatDoNotBuild) {
  make_history(40, {{18, {{"broken", "x"}}}, {19, {{"cost", "120\n"}}}, {21, {{"broken", ""}}}});
  config.build_command =
      "test ! -s broken || { echo 'a.c:1: error: no'; exit 1; }; cp cost \"$CULPRIT_OUT\"";
  const auto found = search();
  ASSERT_THAT(culprits_in(found), ElementsAre(commits[21]));
  EXPECT_EQ(found["steps"][0]["kind"], "range");
  EXPECT_EQ(found["steps"][0]["before"], commits[17]);
  EXPECT_EQ(found["failures"][0]["kind"], "build");
  EXPECT_EQ(found["failures"][0]["first"], commits[18]);
  EXPECT_EQ(found["failures"][0]["last"], commits[20]);
  EXPECT_THAT(culprit({"log", commits[18]}).out, HasSubstr("a.c:1: error: no"));
}

TEST_F(Search, FindsWhereTimeoutsStartAndForgetsThemOnceTheLimitIsRaised) {
  make_history(16, {{4, {{"cost", "120\n"}}}, {13, {{"cost.hang", "0\n"}}}});
  config.workload_command =
      "test -e \"$CULPRIT_OUT/cost.hang\" && test ! -e patient && sleep 100\n" +
      config.workload_command;
  config.workload = "timeout = \"1s\"";
  const vm::Output run = culprit({"run", "old..new"});
  EXPECT_THAT(run.out, HasSubstr("moved inward"));
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[4]));
  EXPECT_EQ(report()["failures"][0]["kind"], "timeout");
  EXPECT_EQ(report()["failures"][0]["first"], commits[13]);

  vm::write_file(home() / "patient", "");
  config.workload = "timeout = \"1m\"";
  EXPECT_THAT(search()["failures"], IsEmpty());
}

TEST_F(Search, ANewMetricNeedsNoNewRunsAndANewWorkloadMixesWithNothing) {
  make_history(20, {{7, {{"cost", "130\n"}}}});
  const auto first = search();
  config.metrics += "\n[[metric]]\nname = \"digit\"\nregex = 'value (\\d)'\nbisect = false";
  EXPECT_EQ(search()["cost"], first["cost"]);
  EXPECT_EQ(sql("SELECT count(*) FROM measurements WHERE metric = 'digit'"), first["cost"]["runs"]);

  config.workload_command = "echo value 1";
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[7]));
  EXPECT_THAT(culprit({"run", "old..new"}).err, HasSubstr("new series"));
  EXPECT_THAT(culprits_in(report()), IsEmpty());
  EXPECT_EQ(sql("SELECT count(DISTINCT series) FROM measurements"), 2);
  EXPECT_EQ(sql("SELECT count(*) - count(DISTINCT commit_id) FROM builds"), 1)
      << "one to confirm the step";
}

TEST_F(Search, ItsReportStaysAsItWasWhateverIsMeasuredLater) {
  make_history(20, {{7, {{"cost", "130\n"}}}});
  config.workload_command = "test -e slow && echo value 500 && exit\n" + config.workload_command;
  const auto found = search();
  vm::write_file(home() / "slow", "");
  EXPECT_EQ(culprit({"doctor"}).exit.code, 0);
  EXPECT_EQ(report(), found);
}

TEST_F(Search, StopsAtABudgetAndGoesOn) {
  make_history(100, {{37, {{"cost", "130\n"}}}});
  EXPECT_THAT(culprit({"run", "old..new", "--dry-run"}).out, HasSubstr("likely to take about"));
  EXPECT_EQ(sql("SELECT count(*) FROM probes"), 0);
  EXPECT_EQ(culprit({"run", "old..new", "--max-runs", "5"}).exit.code, 3);
  EXPECT_EQ(report()["state"], "unfinished");
  EXPECT_EQ(report()["cost"]["runs"], 5);
  EXPECT_THAT(culprit({"status"}).out, HasSubstr("unfinished"));
  EXPECT_EQ(culprit({"run"}).exit.code, 0);
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[37]));
}

TEST_F(Search, TheTimeLimitEndsAProbe) {
  make_history(4);
  config.workload_command = "sleep 1000";
  EXPECT_EQ(culprit({"run", "old..new", "--max-time", "1s"}).exit.code, 3);
  EXPECT_THAT(workers_left(), IsEmpty());
}

TEST_F(Search, ASuspectSavesTheHalving) {
  make_history(2000, {{1234, {{"cost", "130\n"}}}});
  const auto hinted = search({"--suspect", commits[1234], "--top", "1"});
  const auto plain = search({"--state-dir", "other", "--top", "1"});
  EXPECT_THAT(culprits_in(hinted), ElementsAre(commits[1234]));
  EXPECT_LT(hinted["cost"]["builds"], plain["cost"]["builds"]);
}

TEST_F(Search, SaysWhenTheExpectedChangeIsNotThere) {
  make_history(100);
  EXPECT_THAT(culprit({"run", "old..new", "--expect", "12%"}).out,
              ::testing::ContainsRegex("[Nn]ot reproduced here"));
  EXPECT_EQ(report()["cost"]["builds"], 2);
}

TEST_F(Search, IgnoredFilesSaveBuildsAndHideNothing) {
  make_history(1000, {{333, {{"cost", "130\n"}}}});
  const auto plain = search({"--state-dir", "plain"});
  config.source = "ignore = [\"notes\"]";
  const auto pruned = search({"--state-dir", "pruned"});
  EXPECT_THAT(culprits_in(pruned), ElementsAre(commits[333]));
  EXPECT_LT(pruned["cost"]["builds"], plain["cost"]["builds"]);
  config.source = R"sh(ignore = ["notes", "cost"])sh";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[333]));
}

TEST_F(Search, WorkloadsShareTheirBuilds) {
  make_history(30, {{0, {{"cost2", "50\n"}}}, {9, {{"cost", "150\n"}}}, {21, {{"cost2", "60\n"}}}});
  const vm::Command run = command({"run", "old..new", "--format", "json"});
  std::string text = config_text();
  text.erase(text.find("[workload]"));
  for (const std::string name : {"cost", "cost2"}) {
    text += fmt::format(R"([[workload]]
name = "{0}"
command = 'echo value `cat "$CULPRIT_OUT/{0}"`'
)",
                        name);
  }
  vm::write_file(home() / "culprit.toml", text + config.metrics);
  const auto found = nlohmann::json::parse(vm::run(run).out);
  ASSERT_THAT(culprits_in(found), ElementsAre(commits[9], commits[21]));
  EXPECT_EQ(found["steps"][1]["metric"], "cost2.value");
  EXPECT_EQ(sql("SELECT count(*) - count(DISTINCT commit_id) FROM builds"), 3)
      << "one to confirm each step, and one against an odd build at the smaller";

  const vm::Command top =
      command({"run", "old..new", "--top", "1", "--state-dir", "other", "--format", "json"});
  vm::write_file(home() / "culprit.toml", text + config.metrics);
  EXPECT_THAT(culprits_in(nlohmann::json::parse(vm::run(top).out)), ElementsAre(commits[9]));
}

TEST_F(Search, SkipAndRetryOverruleTheSearch) {
  make_history(20, {{10, {{"cost", "130\n"}}}});
  EXPECT_THAT(culprit({"skip", commits[9] + ".." + commits[11]}).out, HasSubstr("3 commits"));
  const auto around = search();
  EXPECT_EQ(around["steps"][0]["before"], commits[8]);
  EXPECT_EQ(around["steps"][0]["after"], commits[12]);
  EXPECT_EQ(culprit({"retry", "old..new"}).exit.code, 0);
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[10]));
}

TEST_F(Search, Exit125SkipsACommitWithoutAFailure) {
  make_history(20, {{10, {{"cost", "130\n"}}}});
  config.workload_command =
      "test $CULPRIT_COMMIT != " + commits[10] + " || exit 125\n" + config.workload_command;
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[11]));
  EXPECT_THAT(found["failures"], IsEmpty());
}

TEST_F(Search, ATinyCacheCostsBuildsAndNoMeasurement) {
  make_history(30, {{11, {{"cost", "130\n"}}}});
  config.build_command += " && { date +%N; head -c 100000 /dev/zero; } > \"$CULPRIT_OUT/stamp\"";
  config.more = "[cache]\nmax_size = \"150K\"";
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[11]));
  EXPECT_THAT(culprit({"gc", "--all"}).out, HasSubstr("Removed 1 artifact "));
  EXPECT_EQ(search()["cost"], found["cost"]);
}

TEST_F(Search, CommitTextAndOutputNeverSteerTheTerminal) {
  make_history(3);
  repo.commit("\x1b]0;owned\x07 $(touch x) \xff", {{"cost", "150\n"}});
  repo.git({"tag", "--force", "new"});
  config.workload_command += "; printf '\\033[2J'";
  for (const Words& words : {Words{"run", "old..new"}, Words{"status"}, Words{"log", "new"}}) {
    const vm::Output output = culprit(words);
    EXPECT_EQ(output.exit.code, 0);
    EXPECT_THAT(output.out + output.err, Not(HasSubstr("\x1b")));
  }
}

TEST_F(Search, DoctorMeasuresOneCommitAndNamesWhatFails) {
  make_history(3);
  const vm::Output healthy = culprit({"doctor", "--runs", "3"});
  EXPECT_EQ(healthy.exit.code, 0);
  EXPECT_THAT(healthy.out, HasSubstr("value: 100, noise 0.0%"));
  EXPECT_EQ(sql("SELECT count(*) FROM measurements"), 3);
  config.build_command = "echo 'error: no libfoo'; false";
  const vm::Output sick = culprit({"doctor"});
  EXPECT_EQ(sick.exit.code, 2);
  EXPECT_THAT(sick.out, HasSubstr("no libfoo"));
}

}  // namespace
}  // namespace culprit::e2e
