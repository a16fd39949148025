#include <fmt/format.h>
#include <gmock/gmock.h>

#include "e2e/nightly_project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// Things other than a commit that change a figure, or make a build or a run fail.
using Blame = Project;
using NightlyBlame = NightlyProject;

TEST_F(NightlyBlame, ALibraryThatChangesBetweenNightsIsNobodysRegression) {
  make_history(4);
  config.build_command += R"( && cp "$PROJECT/library" "$CULPRIT_OUT/cost.library")";
  vm::write_file(home() / "library", "0\n");
  ASSERT_EQ(night().exit, 0);
  vm::write_file(home() / "library", "30\n");
  grow(8);
  const OneNight later = night();
  EXPECT_EQ(later.exit, 0) << later;
  EXPECT_THAT(later.news, ElementsAre(says("The build environment has changed")));
  EXPECT_THAT(culprits_in(report()), IsEmpty());
  EXPECT_FALSE(report()["environment_moved_at"].is_null());
}

TEST_F(NightlyBlame, AnOutageOfBuildsEndsWithExit4AndLeavesNoMark) {
  make_history(4);
  config.build_command = R"(test ! -e "$PROJECT/down" && )" + config.build_command;
  ASSERT_EQ(night().exit, 0);
  vm::write_file(home() / "down", "");
  const std::string slow = grow(8, {{"cost", "120"}});
  const OneNight outage = night();
  EXPECT_EQ(outage.exit, 4) << outage;
  EXPECT_THAT(outage.news, IsEmpty());
  EXPECT_THAT(outage.err, HasSubstr("which passed before"));
  EXPECT_LE(outage.builds, 5);

  remove(home() / "down");
  EXPECT_THAT(night().news, ElementsAre(says("New regression F1", slow)));
  EXPECT_THAT(report()["failures"], IsEmpty());
}

TEST_F(Blame, AnOutageInMidSearchEndsSoon) {
  make_history(60, {{35, {{"cost", "120\n"}}}});
  config.workload_command = "echo >> count; test $(wc -l < count) -le 8 -o -e mended || exit 1\n" +
                            config.workload_command;
  EXPECT_EQ(culprit({"run", "old..new"}).exit.code, 4);
  EXPECT_LE(sql("SELECT count(*) FROM runs"), 8 + 12);
  vm::write_file(home() / "mended", "");
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[35]));
  EXPECT_THAT(found["failures"], IsEmpty());
}

TEST_F(Blame, OneFailedBuildCondemnsNoCommit) {
  make_history(16, {{9, {{"cost", "120\n"}}}});
  config.build_command =
      fmt::format(R"(test $CULPRIT_COMMIT = {} && mkdir "$PROJECT/once" && exit 2; {})", commits[9],
                  config.build_command);
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[9]));
  EXPECT_THAT(found["failures"], IsEmpty());
}

TEST_F(Blame, RunsThatFailNowAndThenAreAFindingWithBothRates) {
  make_history(24, {{17, {{"cost.flaky", "0\n"}}}});
  config.workload_command =
      "echo >> count; test -e \"$CULPRIT_OUT/cost.flaky\" && wc -l < count | md5sum | "
      "grep -q '^[0-7]' && exit 1\n" +
      config.workload_command;
  const vm::Output run = culprit({"run", "old..new", "--fail-on-regression"});
  EXPECT_EQ(run.exit.code, 1);
  EXPECT_THAT(run.out, HasSubstr("fails now and then"));
  const auto failures = report()["failures"];
  ASSERT_EQ(failures.size(), 1);
  EXPECT_EQ(failures[0]["first"], commits[17]);
  EXPECT_EQ(failures[0]["first_is_exact"], true);
  EXPECT_EQ(failures[0]["rate_before"], 0);
  EXPECT_NEAR(failures[0]["rate_after"], 0.5, 0.25);
  EXPECT_TRUE(refused(culprit({"run", "--failure-rate", "0%"}), "one run in twenty"));
}

TEST_F(Blame, AMetricThatEndsIsAFailureOfTheNewEndInEveryFormat) {
  make_history(12, {{7, {{"cost.renamed", "0\n"}}}});
  config.workload_command += "; test -e \"$CULPRIT_OUT/cost.renamed\" || echo scan 900";
  config.metrics += "\n[[metric]]\nname = \"scan\"\nregex = 'scan (\\S+)'";
  EXPECT_EQ(culprit({"run", "old..new", "--fail-on-regression"}).exit.code, 1);
  const auto found = report();
  EXPECT_TRUE(found["metrics"][1]["total"].is_null());
  ASSERT_EQ(found["failures"].size(), 1);
  EXPECT_EQ(found["failures"][0]["metric"], "scan");
  EXPECT_EQ(found["failures"][0]["first"], commits[7]);
  for (const std::string format : {"text", "markdown", "html", "junit"}) {
    const std::string text = culprit({"report", "--format", format}).out;
    EXPECT_THAT(text, ::testing::ContainsRegex("no[ \n]+figure[ \n]+for[ \n]+scan")) << format;
    EXPECT_THAT(text, HasSubstr(commits[7].substr(0, 12))) << format;
  }
  EXPECT_THAT(culprit({"report", "--format", "svg"}).out, HasSubstr("without scan"));

  const vm::Output compared = culprit({"compare", "old", "new", "--fail-on-regression"});
  EXPECT_EQ(compared.exit.code, 1);
  EXPECT_THAT(compared.out, HasSubstr("new gave no figure for scan"));
}

TEST_F(Blame, ABenchmarksErroredRowIsNoImprovement) {
  make_history(8, {{0, {{"cost", R"({"benchmarks": [{"name": "a", "real_time": 400}]})"}}},
                   {5, {{"cost", R"({"benchmarks": [{"name": "a", "error_occurred": true,
                                     "error_message": "no input", "real_time": 0}]})"}}}});
  config.workload_command = R"(cat "$CULPRIT_OUT/cost")";
  config.metrics = "[[metric]]\nname = \"time\"\njson = \"benchmarks[name=a].real_time\"";
  EXPECT_EQ(culprit({"run", "old..new", "--fail-on-regression"}).exit.code, 1);
  EXPECT_THAT(culprits_in(report()), IsEmpty());
  EXPECT_EQ(report()["failures"][0]["first"], commits[5]);
}

TEST_F(Blame, TheSettingsAreNotBlamedWhereTheyWereNeverMeasuredAlone) {
  make_history(24, {{8, {{"broken", "x"}}}, {9, {{"cost", "138\n"}}}, {16, {{"broken", ""}}}});
  config.build_command =
      "if [ -n \"$MEND\" ]; then test -s broken && : > broken || exit; fi\n" + config.build_command;
  config.more = fmt::format("[[build.range]]\ncommits = \"{}..{}\"\nenv = {{ MEND = \"1\" }}",
                            commits[11], commits[15]);
  EXPECT_THAT(culprit({"run", "old..new"}).out, Not(HasSubstr("settings alone")));
  const auto open = report()["undecided"];
  ASSERT_EQ(open.size(), 1);
  EXPECT_EQ(open[0]["reason"], "settings");
  EXPECT_EQ(open[0]["before"], commits[7]);
  EXPECT_NEAR(open[0]["change"], 0.38, 0.001);
}

}  // namespace
}  // namespace culprit::e2e
