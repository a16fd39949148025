#include <csignal>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Step 1 adds 40 at commit 3, and step 2 adds 20 at commit 6.
class Verify : public Project {
 protected:
  Verify() {
    commits = repo.commit_each({{{"cost", "100\n"}},
                                {{"1", ""}},
                                {{"2", ""}},
                                {{"cost-a", "40\n"}},
                                {{"4", ""}},
                                {{"5", ""}},
                                {{"cost", "120\n"}},
                                {{"7", ""}},
                                {{"8", ""}}});
    repo.git({"tag", "old", commits.front()});
    repo.git({"tag", "new", commits.back()});
  }

  nlohmann::json trials(std::size_t step) const { return report()["steps"][step]["verifications"]; }
};

TEST_F(Verify, ARevertTakesTheStepBackAndJoinsTheReport) {
  const auto before = search();
  const vm::Output output = culprit({"verify"});
  ASSERT_EQ(output.exit.code, 0) << output.err;
  EXPECT_THAT(output.out, HasSubstr("revert of " + commits[3].substr(0, 12) + ": value -25.0%"));
  EXPECT_THAT(trials(1), IsEmpty());

  const auto runs = sql("SELECT count(*) FROM runs");
  EXPECT_EQ(culprit({"verify", commits[3]}).out, output.out);
  EXPECT_EQ(sql("SELECT count(*) FROM runs"), runs);

  ASSERT_EQ(culprit({"verify", "all"}).exit.code, 0);
  const auto after = report();
  ASSERT_EQ(culprits_in(after), culprits_in(before));
  EXPECT_EQ(after["cost"], before["cost"]);
  for (const auto& step : after["steps"]) {
    ASSERT_EQ(step["verifications"].size(), 1U);
    EXPECT_NEAR(step["verifications"][0]["recovered"], 1, 0.02);
  }
}

TEST_F(Verify, TriesAPatchABranchOrACommit) {
  search();
  repo.git({"checkout", "-b", "fix"});
  const std::string first = repo.commit("Cheaper", {{"cost-a", "30\n"}});
  repo.commit("Cheaper still", {{"cost-a", "10\n"}});
  vm::write_file(home() / "my fix.patch", "--- a/cost-a\n+++ b/cost-a\n@@ -1 +1 @@\n-40\n+20\n");
  EXPECT_EQ(culprit({"verify", "--patch", "my fix.patch", "1"}).exit.code, 0);
  EXPECT_EQ(culprit({"verify", "1", "--branch", "fix"}).exit.code, 0);
  EXPECT_EQ(culprit({"verify", "1", "--commit", first}).exit.code, 0);
  const auto tried = trials(0);
  ASSERT_EQ(tried.size(), 3U);
  EXPECT_EQ(tried[0]["trial"], "my fix.patch");
  EXPECT_NEAR(tried[0]["recovered"], 0.5, 0.02);
  EXPECT_NEAR(tried[1]["recovered"], 0.75, 0.02);
  EXPECT_NEAR(tried[2]["recovered"], 0.25, 0.02);
}

TEST_F(Verify, SaysWhenTheRevertConflictsOrTheFixFails) {
  repo.git({"tag", "-f", "new", repo.commit("Same cost", {{"cost-a", "40.0\n"}})});
  config.workload_command = "! grep -q bad \"$CULPRIT_OUT\"/cost && " + config.workload_command;
  search();
  EXPECT_EQ(culprit({"verify"}).exit.code, 0);
  vm::write_file(home() / "bad.patch", "--- a/cost\n+++ b/cost\n@@ -1 +1 @@\n-120\n+bad\n");
  EXPECT_EQ(culprit({"verify", "--patch", "bad.patch"}).exit.code, 0);
  const auto tried = trials(0);
  EXPECT_THAT(tried.at(0)["problem"].dump(), HasSubstr("conflicts in cost-a"));
  EXPECT_THAT(tried.at(1)["trial"].dump(), HasSubstr("on " + commits[8].substr(0, 12)));
  EXPECT_NEAR(tried.at(1)["recovered"], 1, 0.02);
  EXPECT_THAT(tried.at(2)["problem"].dump(), HasSubstr("it fails (workload)"));
}

TEST_F(Verify, RevertsTheSeriesThatFollowsAStepAtOnce) {
  repo.git({"reset", "--hard", commits[3]});
  repo.commit("Same cost", {{"cost-a", "40.0\n"}});
  repo.git({"tag", "-f", "new", repo.commit("Later", {{"other", "x"}})});
  search();
  EXPECT_EQ(culprit({"verify"}).exit.code, 0);
  const auto whole = trials(0).at(1);
  EXPECT_THAT(whole["trial"].dump(), HasSubstr("and of 1 later commit"));
  EXPECT_NEAR(whole["recovered"], 1, 0.02);
}

TEST_F(Verify, FallsBackOnTheStepsOwnCommit) {
  repo.git({"reset", "--hard", commits[3]});
  repo.git({"tag", "-f", "new", repo.commit("Needs it", {{"needs", "x"}})});
  config.build_command = "{ test ! -e needs || test -e cost-a; } && " + config.build_command;
  search();
  EXPECT_EQ(culprit({"verify"}).exit.code, 0);
  EXPECT_THAT(trials(0).at(0)["problem"].dump(), HasSubstr("cannot be built"));
  EXPECT_NEAR(trials(0).at(1)["recovered"], 1, 0.02);
}

TEST_F(Verify, AStepThatWasUndoneIsTriedWhereItHeld) {
  repo.git({"tag", "-f", "new", repo.commit("Undo it", {{"cost-a", "0\n"}})});
  search();
  const vm::Output output = culprit({"verify", commits[3]});
  EXPECT_THAT(output.out, HasSubstr("no figure"));
  EXPECT_THAT(output.out, HasSubstr("Tried on " + commits[8].substr(0, 12)));
  EXPECT_NEAR(trials(0).at(1)["recovered"], 1, 0.02);
}

TEST_F(Verify, StopsAtItsLimitAndGoesOn) {
  search();
  EXPECT_EQ(culprit({"verify", "--max-runs", "2"}).exit.code, 3);
  EXPECT_THAT(trials(0), IsEmpty());
  EXPECT_EQ(culprit({"verify"}).exit.code, 0);
  EXPECT_EQ(trials(0).size(), 1U);
}

TEST_F(Verify, AppliesAStepThatOnlyTheOldBranchHas) {
  repo.git({"checkout", "-b", "stable", commits[8]});
  repo.git({"tag", "-f", "old", repo.commit("Faster", {{"cost-a", "10\n"}})});
  repo.git({"checkout", "main"});
  repo.git({"tag", "-f", "new", repo.commit("Harmless", {{"other", "x"}})});
  search();
  EXPECT_THAT(culprit({"verify"}).out, HasSubstr("cherry-pick of"));
  EXPECT_NEAR(trials(0).at(0)["recovered"], 1, 0.02);
}

TEST_F(Verify, RefusesWhatMakesNoSense) {
  EXPECT_TRUE(refused(culprit({"verify"}), "culprit run"));
  search();
  EXPECT_TRUE(refused(culprit({"verify", "7"}), "2  " + commits[6].substr(0, 12)));
  EXPECT_TRUE(refused(culprit({"explain", commits[1]}), "has no step"));
  EXPECT_TRUE(refused(culprit({"verify", "--patch", "lost.patch"}), "lost.patch"));
  EXPECT_TRUE(refused(culprit({"verify", "--branch", "main"}), "already has main"));
  EXPECT_TRUE(refused(culprit({"shell", "new"}), "kind = \"qemu\""));
  config.workload_command = "echo value 1";
  EXPECT_TRUE(refused(culprit({"verify"}), "changed since the search"));
}

/// A program with two busy functions, one of which commit 2 makes five times as busy.
class Explain : public Project {
 protected:
  Explain() {
    const std::string program = R"(#include <stdio.h>
static volatile long sink;
void steady(void) { for (long i = 0; i < 10000000; ++i) sink += i; }
void burner(void) { for (long i = 0; i < COST * 100000L; ++i) sink += i; }
int main(void) { steady(); burner(); printf("value %d\n", COST); }
)";
    make_history(3, {{0, {{"main.c", program}}}, {2, {{"cost", "500\n"}}}});
    config.build_command = "cc -DCOST=$(cat cost) -o \"$CULPRIT_OUT/program\" main.c";
    config.workload_command =
        "test ! -e stall || { sleep 600 & echo $! >sleeper; wait; }; \"$CULPRIT_OUT/program\"";
  }

  void SetUp() override {
    const vm::Command trial{.arguments = {"sh", "-c", "perf record -N -e cpu-clock -o trial true"},
                            .folder = home()};
    if (!vm::run(trial).exit.ok()) {
      GTEST_SKIP() << "perf is missing, or may not record";
    }
    search();
  }
};

TEST_F(Explain, NamesTheFunctionThatGainedAndCountsNoRun) {
  const auto runs = sql("SELECT count(*) FROM runs");
  const vm::Output output = culprit({"explain", "--runs", "2"});
  ASSERT_EQ(output.exit.code, 0) << output.err;
  EXPECT_THAT(output.out, HasSubstr("burner"));
  const auto profile = report()["steps"][0]["profile"];
  EXPECT_EQ(profile.at(0)["function"], "burner");
  EXPECT_EQ(profile.at(0)["file"], "program");
  EXPECT_EQ(profile.at(0)["callers"].at(0), "main");
  EXPECT_EQ(sql("SELECT count(*) FROM runs"), runs);
  EXPECT_THAT(culprit({"report", "--format", "html"}).out, HasSubstr(">burner<"));
}

TEST_F(Explain, LeavesNoProcessWhenKilled) {
  vm::write_file(home() / "stall", "");
  vm::Process explaining = start({"explain"});
  const std::filesystem::path sleeper = home() / "sleeper";
  ASSERT_TRUE(eventually([&] { return exists(sleeper) && file_size(sleeper) > 0; }));
  const std::string process = "/proc/" + std::to_string(std::stoi(vm::read_file(sleeper)));
  explaining.signal_group(SIGKILL);
  EXPECT_TRUE(eventually([&] { return !std::filesystem::exists(process); }));
}

using HostCounts = Project;

TEST_F(HostCounts, InstructionsNameAStepAndItsPageFaultsAreListed) {
  make_history(3, {{2, {{"cost", "300\n"}}}});
  vm::write_file(home() / "main.c", R"(#include <stdlib.h>
#include <sys/prctl.h>
int main(void) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  volatile char* bytes = malloc(COST * 100000L);
  for (long i = 0; i < COST * 100000L; i += 64) bytes[i] = 1;
})");
  config.build_command =
      R"(cc -DCOST=$(cat cost) -o "$CULPRIT_OUT/program" "$CULPRIT_CONFIG_DIR/main.c")";
  config.workload_command = R"("$CULPRIT_OUT/program")";
  config.metrics = "[[metric]]\nname = 'Instructions'";
  const auto found = search();
  ASSERT_THAT(culprits_in(found), ::testing::ElementsAre(commits[2]));
  EXPECT_EQ(found["steps"][0]["metric"], "instructions");
  EXPECT_GT(found["steps"][0]["change"], 1);
  EXPECT_THAT(found["steps"][0]["counters"].dump(), HasSubstr("page faults"));
}

using ExplainInGuest = Project;

TEST_F(ExplainInGuest, NamesTheCallThatGainedOrSaysThatInstructionsDoNotAccountForTheStep) {
  const std::string program = R"(#include <stdio.h>
#include <unistd.h>
static volatile long sink;
void burner(long rounds) { while (rounds-- > 0) sink += rounds; }
void steady(void) { burner(3000000); }
void added(void) { burner(2000000); }
int main(void) {
  steady();
  if (COST >= 160) added();
  if (COST >= 240) sleep(1);
  printf("value %d\n", COST);
}
)";
  make_history(2, {{0, {{"main.c", program}}}, {1, {{"cost", "160"}}}, {2, {{"cost", "240"}}}});
  const std::string kernel = vm::run({.arguments = {CULPRIT_SOURCE_DIR "/tests/fetch-kernel"}}).out;
  config.build_command =
      "cp " + vm::shell_quote(kernel.substr(0, kernel.size() - 1)) +
      R"(/kernel "$CULPRIT_OUT" && cc -static -DCOST=$(cat cost) -o program main.c && )"
      // Builds that did not repeat byte for byte would take twice as many boots to confirm.
      R"(touch -d @0 program && echo program | )"
      R"(busybox cpio -o -H newc --ignore-devno --renumber-inodes >"$CULPRIT_OUT/initrd" && )"
      R"(cp program "$CULPRIT_OUT" && echo ffffffff81000000 T start >"$CULPRIT_OUT/symbols")";
  config.machine = "accel = 'tcg'\nmemory = '256M'";
  config.workload_command = "/program";
  search();
  const vm::Output output = culprit({"explain", "all", "--runs", "1"});
  ASSERT_EQ(output.exit.code, 0) << output.err;

  const auto steps = report()["steps"];
  const auto& first = steps.at(0)["profile"].at(0);
  EXPECT_EQ(first["function"], "burner");
  EXPECT_EQ(first["callers"][0], "added");
  EXPECT_GT(first["share"], 0.9);
  EXPECT_THAT(culprit({"report", "--format", "html"}).out, HasSubstr(">added</i>"));
  EXPECT_THAT(steps.at(1)["profile_method"].dump(),
              ::testing::AllOf(HasSubstr("likely waiting"), HasSubstr("samples")));
  EXPECT_THAT(steps.at(1)["stacks"], IsEmpty());
}

using Shell = Project;

TEST_F(Shell, BuildsAndBootsACommitWithTheWorkloadsFiles) {
  make_history(1);
  const std::string kernel = vm::run({.arguments = {CULPRIT_SOURCE_DIR "/tests/fetch-kernel"}}).out;
  ASSERT_FALSE(kernel.empty());
  config.build_command =
      "cp " + vm::shell_quote(kernel.substr(0, kernel.size() - 1)) + "/kernel \"$CULPRIT_OUT\"";
  config.machine = "accel = \"tcg\"";
  config.workload = "files = [\"greeting\"]";
  vm::write_file(home() / "greeting", "hello from the host\n");
  const vm::Output output = vm::run(
      command({"shell", "new"}), {.input = "cat greeting\n", .timeout = std::chrono::minutes(9)});
  EXPECT_EQ(output.exit.code, 0) << output.err;
  EXPECT_THAT(output.out, HasSubstr("hello from the host"));
  EXPECT_EQ(sql("SELECT count(*) FROM runs"), 0);
}

}  // namespace
}  // namespace culprit::e2e
