#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "e2e/project.h"
#include "vm/host/file_lock.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// A search stays what it was, whatever else happens in its folder.
class Searches : public Project {
 protected:
  nlohmann::json json_of(Words words) const {
    words.insert(words.end(), {"--format", "json"});
    const vm::Output output = culprit(words);
    EXPECT_EQ(output.exit.code, 0) << output.err;
    return nlohmann::json::parse(output.out);
  }

  /// Writes the config as it is now under this name too.
  void save_config_as(const std::string& name) const {
    vm::write_file(home() / name, config_text());
  }
};

TEST_F(Searches, DoctorAndSkipLeaveAFinishedReportAlone) {
  make_history(8, {{3, {{"cost", "120\n"}}}, {7, {{"broken", "x"}}}});
  const auto found = search();
  ASSERT_EQ(found["failures"][0]["first"], commits[7]);
  EXPECT_EQ(culprit({"doctor"}).exit.code, 2);
  culprit({"skip", commits[3]});
  EXPECT_EQ(report(), found);
  config.more = "# An edit has the report worked out again.";
  EXPECT_EQ(report(), found);
}

TEST_F(Searches, SkipSeesCommitsMadeAfterANight) {
  make_history(2);
  config.source = "range = \"old..main\"\nbranch = \"main\"";
  ASSERT_EQ(culprit({"nightly"}).exit.code, 0);
  const std::string later = repo.commit("Later");
  EXPECT_EQ(culprit({"skip", "main"}).exit.code, 0);
  EXPECT_EQ(sql("SELECT commit_id = '" + later + "' FROM overrules"), 1);
}

TEST_F(Searches, TwoConfigsInOneFolderKeepTheirOwnEvenOnTheSameRuns) {
  make_history(8, {{3, {{"cost", "110\n"}}}, {6, {{"cost", "165\n"}}}});
  config.source = "range = \"old..main\"\nbranch = \"main\"";
  config.search += "\nthreshold = \"25%\"";
  save_config_as("coarse.toml");
  config.search = Config().search;
  search();
  json_of({"run", "old..new", "--config", "coarse.toml"});
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[6], commits[3]));
  EXPECT_THAT(culprits_in(json_of({"report", "--config", "coarse.toml"})), ElementsAre(commits[6]));

  EXPECT_EQ(culprit({"nightly"}).exit.code, 1);
  EXPECT_EQ(culprit({"nightly", "--config", "coarse.toml"}).exit.code, 1);
  EXPECT_THAT(culprit({"status"}).out, HasSubstr("F2"));
  EXPECT_THAT(culprit({"status", "--config", "coarse.toml"}).out, Not(HasSubstr("F2")));

  save_config_as("unused.toml");
  EXPECT_TRUE(refused(culprit({"report", "--config", "unused.toml"}), "culprit searches"));
}

TEST_F(Searches, AnEarlierOneIsListedAndReopened) {
  make_history(12, {{2, {{"cost.a", "20\n"}}}, {10, {{"cost.b", "36\n"}}}});
  EXPECT_EQ(culprit({"run", "old.." + commits[5], "--max-runs", "2"}).exit.code, 3);
  json_of({"run", commits[7] + "..new"});
  const auto compared = json_of({"compare", "old", "new"});

  const auto listed = json_of({"searches"})["searches"];
  ASSERT_EQ(listed.size(), 3);
  EXPECT_EQ(listed[0]["subject"], "old, new");
  EXPECT_EQ(listed[2]["state"], "unfinished");
  EXPECT_THAT(culprit({"searches"}).out, HasSubstr("compare old, new"));
  EXPECT_EQ(json_of({"report", "--search", listed[0]["id"].dump()}), compared);
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[10]));

  const std::string first = listed[2]["id"].dump();
  EXPECT_THAT(culprit({"status", "--search", first}).out, HasSubstr("unfinished"));
  EXPECT_THAT(culprits_in(json_of({"run", "--search", first})), ElementsAre(commits[2]));
  EXPECT_THAT(culprit({"verify", "--search", listed[1]["id"].dump()}).out,
              HasSubstr("revert of " + commits[10].substr(0, 12)));
  EXPECT_TRUE(refused(culprit({"report", "--search", "99"}), "culprit searches"));
  EXPECT_TRUE(refused(culprit({"verify", "--search", listed[0]["id"].dump()}), "compare"));
}

TEST_F(Searches, TheDatabaseAloneGivesTheReportAndTheStatus) {
  make_history(8, {{3, {{"cost", "120\n"}}}});
  const auto found = search();
  const vm::TemporaryFolder elsewhere;
  std::filesystem::create_directory(elsewhere.path() / "sent");
  std::filesystem::copy(home() / ".culprit/culprit.db", elsewhere.path() / "sent");
  vm::remove_tree(home());
  const auto there = [&](const Words& words) {
    vm::Command command{.arguments = {CULPRIT_PROGRAM, "--state-dir", "sent"},
                        .folder = elsewhere.path()};
    command.arguments.insert(command.arguments.end(), words.begin(), words.end());
    return vm::run(command).out;
  };
  EXPECT_EQ(nlohmann::json::parse(there({"report", "--format", "json"})), found);
  EXPECT_THAT(there({"status"}), HasSubstr("Change 3"));
}

TEST_F(Searches, AUserWhoMayOnlyReadGetsThemToo) {
  make_history(4, {{2, {{"cost", "120\n"}}}});
  search();
  // Root may write anyway, so it takes another user, who needs a way to the program too.
  std::filesystem::copy(CULPRIT_PROGRAM, home() / "program");
  vm::run({.arguments = {"chmod", "-R", "a+rX,a-w", home().parent_path()}});
  for (const std::string name : {"report", "status", "searches"}) {
    vm::Command command{.arguments = {"./program", name}, .folder = home()};
    if (::geteuid() == 0) {
      command.arguments = {"setpriv",        "--reuid=65534", "--regid=65534",
                           "--clear-groups", "./program",     name};
    }
    const vm::Output output = vm::run(command);
    EXPECT_THAT(output.out, HasSubstr("old..new")) << output.err;
  }
}

TEST_F(Searches, OneThatKeepsItsEndsSaysThatItsBranchHasMoved) {
  make_history(12, {{4, {{"cost", "120\n"}}}});
  EXPECT_EQ(culprit({"run", "old..main", "--max-runs", "2"}).exit.code, 3);
  EXPECT_THAT(culprit({"run", "--max-runs", "1"}).err, ::testing::Not(HasSubstr("keeps its ends")));
  repo.commit("Later", {{"cost", "200\n"}});

  EXPECT_THAT(culprit({"run"}).err, HasSubstr("run `culprit run old..main`"));
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[4]));
}

TEST_F(Searches, OneGoesOnAfterItsBranchWasRebasedAndPruned) {
  make_history(12, {{4, {{"cost", "120\n"}}}});
  EXPECT_EQ(culprit({"run", "old..main", "--max-runs", "3"}).exit.code, 3);
  repo.git({"tag", "--delete", "new"});
  repo.git({"reset", "--hard", commits[9]});
  repo.commit("Rewritten");
  repo.git({"reflog", "expire", "--expire=now", "--all"});
  repo.git({"gc", "--prune=now"});
  EXPECT_EQ(report()["state"], "unfinished");

  const vm::Output run = culprit({"run"});
  EXPECT_THAT(run.err, HasSubstr("has left the repository"));
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[4]));
}

TEST_F(Searches, OutputThatQuotesAnExitStatusIsOnlyText) {
  make_history(12, {{0, {{"cost.bad", "0\n"}}}, {6, {{"cost", "120\n"}}}});
  config.workload_command = fmt::format(
      "case $CULPRIT_COMMIT in {}|{}) echo 'helper exited with 127' >&2; exit 1; esac\n{}",
      commits[0], commits[12], config.workload_command);
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[6]));
}

TEST_F(Searches, TheLineThatMeasuresAStepAgainMeasuresTheSame) {
  make_history(4, {{2, {{"cost", "130\n"}}}});
  config.more = "[variant.flat]\nbuild.command = 'echo 1 > \"$CULPRIT_OUT/cost\"'";
  search({"--state-dir", "other state"});
  const std::string text =
      culprit({"report", "--state-dir", "other state", "--format", "markdown"}).out;
  const std::size_t start = text.find("culprit compare") + std::string("culprit").size();
  const std::string line = text.substr(start, text.find('\n', start) - start);
  vm::Command again = command({});
  again.arguments = {"sh", "-c", vm::shell_quote(CULPRIT_PROGRAM) + line};
  EXPECT_THAT(vm::run(again).out, HasSubstr("+30.0%")) << line;
  EXPECT_FALSE(exists(home() / ".culprit"));
}

TEST_F(Searches, NightlyFollowsAVariantAndAckFindsItAfterARun) {
  make_history(3, {{2, {{"cost", "130\n"}}}});
  config.source = "range = \"old..main\"\nbranch = \"main\"";
  config.more = "[variant.other]\nbuild.env = { A = \"1\" }";
  EXPECT_EQ(culprit({"nightly", "--variant", "other"}).exit.code, 1);
  search();
  EXPECT_THAT(culprit({"ack", "F1", "--variant", "other"}).out, HasSubstr("Accepted"));
  EXPECT_THAT(vm::read_file(home() / ".culprit/junit.xml"), Not(HasSubstr("<failure")));
}

TEST_F(Searches, AProbeThatWaitsForTheHostSaysForWhom) {
  make_history(2);
  auto held = std::optional(vm::lock_file(home().parent_path() / "culprit-host.lock"));
  vm::Process waiting = start({"run", "old..new"});
  const std::string holder = fmt::format("the host is held by process {}", ::getpid());
  EXPECT_TRUE(eventually(
      [&] { return vm::read_file(home() / "background.log").find(holder) != std::string::npos; }));
  EXPECT_THAT(culprit({"status"}).out, HasSubstr(holder));
  held.reset();
  EXPECT_EQ(waiting.wait(std::chrono::minutes(5))->code, 0);
  EXPECT_THAT(workers_left(), IsEmpty());
}

TEST_F(Searches, VerboseShowsEachDecisionAndCommand) {
  make_history(4, {{2, {{"cost", "130\n"}}}});
  const std::string log = culprit({"run", "old..new", "--verbose"}).err;
  EXPECT_THAT(log, HasSubstr("planned: 0 steps named"));
  EXPECT_THAT(log, HasSubstr("to see that the difference follows the commit"));
  EXPECT_THAT(log, ::testing::ContainsRegex("probe 1: \\$ .*test ! -s broken"));
}

}  // namespace
}  // namespace culprit::e2e
