#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <random>
#include <thread>

#include "db/sqlite.h"
#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Survival : public Project {
 protected:
  Survival() { make_history(60, {{17, {{"cost", "130\n"}}}, {44, {{"cost", "117\n"}}}}); }

  void expect_the_right_answer() {
    const auto found = search();
    EXPECT_THAT(culprits_in(found), ElementsAre(commits[17], commits[44]));
    EXPECT_THAT(found["failures"], IsEmpty());
    EXPECT_EQ(sql("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
    EXPECT_THAT(workers_left(), IsEmpty());
  }

  /// Starts a search whose first build leaves a daemon and waits until the file "go" exists.
  vm::Process start_and_stall() {
    config.build_command =
        "test -e \"$PROJECT/go\" || { setsid sleep 1000 & touch \"$PROJECT/stalled\"; }\n"
        "until test -e \"$PROJECT/go\"; do sleep 0.05; done\n" +
        config.build_command;
    vm::Process controller = start({"run", "old..new"});
    EXPECT_TRUE(eventually([&] { return std::filesystem::exists(home() / "stalled"); }));
    return controller;
  }

  void let_go() { vm::write_file(home() / "go", ""); }

  /// Kills searches until one finishes; returns how many it killed.
  int kill_until_finished(std::mt19937& random, int most) {
    std::int64_t stored = 0;
    for (int kills = 0; kills < most; ++kills) {
      vm::Process controller = start({"run", "old..new"});
      const auto patience = std::uniform_int_distribution(0, 100 + 10 * kills)(random);
      if (const auto exit = controller.wait(std::chrono::milliseconds(patience))) {
        EXPECT_EQ(exit->code, 0) << vm::read_file(home() / "background.log");
        return kills;
      }
      ::kill(controller.id(), SIGKILL);
      controller.wait(std::chrono::minutes(1));
      EXPECT_TRUE(eventually([&] { return workers_left().empty(); }));
      if (std::filesystem::exists(home() / ".culprit/logs")) {
        const std::int64_t now = sql("SELECT count(*) FROM runs");
        EXPECT_GE(now, std::exchange(stored, now));
      }
    }
    return most;
  }
};

// CULPRIT_TEST_KILLS=200 makes it a longer trial.
TEST_F(Survival, KillsAtRandomMomentsLoseAndDoubleNothing) {
  const char* asked = std::getenv("CULPRIT_TEST_KILLS");
  config.workload_command = "echo run $(date +%s%N) $$; " + config.workload_command;
  const std::string rebuilds = "SELECT count(*) - count(DISTINCT commit_id) FROM builds";
  search();
  const std::int64_t undisturbed = sql(rebuilds);
  std::mt19937 random(1);
  for (int left = asked != nullptr ? std::stoi(asked) : 15; left > 0 && !HasFailure();) {
    vm::remove_tree(home() / ".culprit");
    left -= kill_until_finished(random, left);
    expect_the_right_answer();
    EXPECT_EQ(sql("SELECT count(*) - count(DISTINCT stdout) FROM runs"), 0);
    EXPECT_EQ(sql(rebuilds), undisturbed);
    EXPECT_EQ(sql("SELECT count(*) FROM runs"), sql("SELECT count(*) FROM measurements"));
  }
}

TEST_F(Survival, NoDaemonOutlivesAKilledController) {
  const vm::Process controller = start_and_stall();
  ::kill(controller.id(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return workers_left().empty(); }));
}

TEST_F(Survival, CtrlCEndsEverythingFirst) {
  vm::Process controller = start_and_stall();
  controller.signal_group(SIGINT);
  EXPECT_EQ(controller.wait(std::chrono::minutes(1))->code, 130);
  EXPECT_THAT(workers_left(), IsEmpty());
  let_go();
  expect_the_right_answer();
}

TEST_F(Survival, ASecondRunIsRefusedWhileOtherCommandsWork) {
  vm::Process controller = start_and_stall();
  const std::string process = fmt::format("process {}", controller.id());
  EXPECT_TRUE(refused(culprit({"run"}), process));
  EXPECT_THAT(culprit({"status"}).out, HasSubstr(process));
  EXPECT_EQ(report()["state"], "unfinished");
  EXPECT_EQ(culprit({"skip", commits[44]}).exit.code, 0);
  let_go();
  EXPECT_EQ(controller.wait(std::chrono::minutes(5))->code, 0);
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[17], commits[45]));
}

TEST_F(Survival, NothingOnTheHostBuildsDuringATimedRun) {
  config.search += "\njobs = 3";
  config.build_command =
      R"sh(touch "$PROJECT/busy.$$"; sleep 0.02; rm "$PROJECT/busy.$$"; )sh" + config.build_command;
  config.workload_command =
      "look() { ls busy.* >> overlaps || :; }; look; touch busy.$$; sleep 0.01; rm busy.$$; "
      "look\n" +
      config.workload_command;
  vm::Process other = start({"run", "old..new", "--state-dir", "other"});
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[17], commits[44]));
  EXPECT_EQ(other.wait(std::chrono::minutes(5))->code, 0);
  EXPECT_EQ(vm::read_file(home() / "overlaps"), "");
}

TEST_F(Survival, AKillForMemoryIsTheHostsFaultIfItHitsEveryCommit) {
  config.workload_command = "test -e squeeze && kill -9 $$\n" + config.workload_command;
  EXPECT_EQ(culprit({"run", "old..new", "--max-runs", "6"}).exit.code, 3);
  vm::write_file(home() / "squeeze", "");
  EXPECT_EQ(culprit({"run"}).exit.code, 4);
  std::filesystem::remove(home() / "squeeze");
  expect_the_right_answer();
}

TEST_F(Survival, ItIsTheCommitsFaultIfAGoodCommitPassesMeanwhile) {
  config.build_command =
      fmt::format("test $CULPRIT_COMMIT = {} && kill -9 $$\n", commits[44]) + config.build_command;
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[17], commits[45]));
  EXPECT_EQ(found["failures"][0]["first"], commits[44]);
}

/// The state lies on a small tmpfs, in a mount namespace of this process's own.
class FullDisk : public Survival {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(state());
    if (::unshare(CLONE_NEWNS) != 0 || ::mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0 ||
        ::mount("tmpfs", state().c_str(), "tmpfs", 0, "size=8m") != 0) {
      GTEST_SKIP() << "mounting a tmpfs takes root";
    }
  }
  void TearDown() override { ::umount2(state().c_str(), MNT_DETACH); }

  std::filesystem::path state() const { return home() / ".culprit"; }

  /// Shell code that fills the disk, once, when it is reached for the fifth time.
  static std::string filler() {
    return "echo >> \"$PROJECT/count\"; test $(wc -l < \"$PROJECT/count\") = 5 && "
           "cat /dev/zero > \"$PROJECT/.culprit/filler\" 2> /dev/null\n";
  }

  void expect_exit_4_then_recovery() {
    const vm::Output full = culprit({"run", "old..new"});
    EXPECT_EQ(full.exit.code, 4) << full.err;
    EXPECT_THAT(full.err, ::testing::ContainsRegex("No space left|disk is full"));
    std::filesystem::remove(state() / "filler");
    expect_the_right_answer();
  }
};

TEST_F(FullDisk, DuringABuild) {
  config.build_command = filler() + config.build_command;
  expect_exit_4_then_recovery();
}

TEST_F(FullDisk, DuringARun) {
  config.workload_command =
      filler() + "echo data > .culprit/data.$$ || exit\n" + config.workload_command;
  expect_exit_4_then_recovery();
}

TEST_F(FullDisk, DuringACommitToTheDatabase) {
  // The controller is held while its worker publishes, and wakes to a result and a full disk.
  vm::Process controller = start_and_stall();
  ::kill(controller.id(), SIGSTOP);
  let_go();
  ASSERT_TRUE(eventually([&] { return workers_left().empty(); }));
  // Or the commit would fit into the room that the log has already.
  db::Connection(state() / "culprit.db", db::Connection::Mode::ReadWrite)
      .execute("PRAGMA wal_checkpoint(TRUNCATE)");
  vm::run({.arguments = {"cp", "/dev/zero", state() / "filler"}});
  ::kill(controller.id(), SIGCONT);
  EXPECT_EQ(controller.wait(std::chrono::minutes(1))->code, 4);
  EXPECT_THAT(vm::read_file(home() / "background.log"), HasSubstr("disk is full"));
  std::filesystem::remove(state() / "filler");
  expect_the_right_answer();
  EXPECT_EQ(sql("SELECT min(probe_id) FROM builds"), 1);
}

}  // namespace
}  // namespace culprit::e2e
