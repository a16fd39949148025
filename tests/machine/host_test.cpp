#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

#include "machine_fixture.h"
#include "vm/host/bounded_text.h"
#include "vm/host/process.h"

namespace culprit::machine {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// The host and a rig that runs on the host owe a workload the same things.
class WithoutQemu : public MachineFixture,
                    public ::testing::WithParamInterface<config::MachineKind> {
 protected:
  WithoutQemu() {
    machine.kind = GetParam();
    workload.env["DIARY"] = folder / "diary";
  }

  std::string diary() const { return vm::read_file(folder / "diary"); }
};

TEST_P(WithoutQemu, RunsTheStagesInOrderAndTimesOnlyTheCommand) {
  workload.prepare = R"(echo prepare >>"$DIARY"; echo made >"$CULPRIT_PREPARED/it")";
  workload.setup = R"(echo setup >>"$DIARY"; sleep 0.3)";
  workload.warmups = 1;
  workload.command = R"(echo command >>"$DIARY"; sleep 0.1; cat "$CULPRIT_PREPARED/it"
                        echo "$CULPRIT_COMMIT" >&2)";
  workload.check = R"(cat "$CULPRIT_STDOUT" "$CULPRIT_STDERR" >>"$DIARY")";
  const auto result = run();

  ASSERT_EQ(outcome_of(result), "completed");
  EXPECT_EQ(diary(), "prepare\nsetup\ncommand\ncommand\nmade\n" + request.commit + "\n");
  EXPECT_EQ(result.out, "made\n");
  EXPECT_GE(times_of(result).real, 0.1);
  EXPECT_LT(times_of(result).real, result.seconds - 0.4);
}

TEST_P(WithoutQemu, PreparesOnceOrForEachRevision) {
  workload.prepare = R"(echo once >>"$DIARY")";
  const auto run_commits = [&] {
    for (const char* commit : {"a", "b", "a"}) {
      request.commit = commit;
      EXPECT_EQ(outcome_of(run()), "completed");
    }
  };
  run_commits();
  EXPECT_EQ(diary(), "once\n");
  workload.prepare = R"(echo "$CULPRIT_COMMIT" >>"$DIARY")";
  workload.prepare_for = config::PrepareFor::EachRevision;
  run_commits();
  EXPECT_EQ(diary(), "once\na\nb\n");
}

TEST_P(WithoutQemu, AFailedPrepareLeavesNothingInTheCache) {
  workload.prepare = R"(ls "$CULPRIT_PREPARED" | grep half && exit 9
                        touch "$CULPRIT_PREPARED/half"; test -e "$DIARY")";
  EXPECT_EQ(outcome_of(run()), "workload: the workload's prepare exited with 1");
  vm::write_file(folder / "diary", "");
  EXPECT_EQ(outcome_of(run()), "completed");
}

TEST_P(WithoutQemu, ARunThatBrokeEarlyFailsItsCheck) {
  workload.command = "echo 3 of 100";
  workload.check = R"(grep '100 of' "$CULPRIT_STDOUT" || { echo incomplete; exit 4; })";
  EXPECT_EQ(outcome_of(run()), "workload: the workload's check exited with 4:\nincomplete");
}

TEST_P(WithoutQemu, TellsFailuresApart) {
  workload.command = "echo why >&2; exit 3";
  EXPECT_EQ(outcome_of(run()), "workload: the workload's command exited with 3:\nwhy");
  workload.warmups = 1;
  EXPECT_EQ(outcome_of(run()), "workload: the workload's warm-up exited with 3:\nwhy");
  workload.setup = "exit 125";
  EXPECT_THAT(outcome_of(run()), StartsWith("skipped: the workload's setup"));
  workload.setup = "sleep 600";
  workload.timeout = std::chrono::milliseconds(200);
  EXPECT_EQ(outcome_of(run()), "timeout: the workload's setup did not end within 0.2 s");
}

TEST_P(WithoutQemu, AServerFromSetupLivesUntilTheRunEnds) {
  workload.setup = starting_daemon("$DIARY");
  workload.command = R"(! flock -n "$DIARY" true)";
  ASSERT_EQ(outcome_of(run()), "completed");
  EXPECT_FALSE(is_locked(folder / "diary"));
}

TEST_P(WithoutQemu, NoDaemonOfAnyStageOutlivesAFailedRun) {
  workload.prepare = starting_daemon("$DIARY.prepare");
  workload.setup = R"(flock -n "$DIARY.prepare" true)";
  workload.command = starting_daemon("$DIARY.command");
  workload.check = starting_daemon("$DIARY.check") + "; exit 1";
  ASSERT_THAT(outcome_of(run()), StartsWith("workload: the workload's check"));
  EXPECT_FALSE(is_locked(folder / "diary.command"));
  EXPECT_FALSE(is_locked(folder / "diary.check"));

  workload.command += "; sleep 600";
  workload.timeout = std::chrono::seconds(2);
  ASSERT_THAT(outcome_of(run()), StartsWith("timeout: "));
  EXPECT_FALSE(is_locked(folder / "diary.command"));
}

TEST_P(WithoutQemu, AProcessFromBeforeTheRunIsLeftAlone) {
  vm::Process earlier(vm::shell("sleep 600"));
  ASSERT_EQ(outcome_of(run()), "completed");
  EXPECT_FALSE(earlier.wait({}));
}

TEST_P(WithoutQemu, EndlessOutputKeepsItsStartAndEnd) {
  workload.command = "echo first; yes | head -c 9000000; echo last";
  const auto result = run();
  EXPECT_THAT(result.out, ::testing::AllOf(StartsWith("first\n"), ::testing::EndsWith("last\n")));
  EXPECT_LT(result.out.size(), 4'200'000);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("only the start and the end")));
  EXPECT_TRUE(vm::was_cut(result.out));
  EXPECT_FALSE(vm::was_cut(result.err));
}

TEST_P(WithoutQemu, OutputIsCutFromOneBytePastTheLimit) {
  workload.command = "yes | head -c 4194304; yes | head -c 4194305 >&2";
  const auto result = run();
  EXPECT_FALSE(vm::was_cut(result.out));
  EXPECT_TRUE(vm::was_cut(result.err));
}

TEST_P(WithoutQemu, GivesTheExitStatusAsANumber) {
  EXPECT_EQ(run().exit_status, 0);
  workload.command = "echo helper exited with 127; exit 3";
  EXPECT_EQ(run().exit_status, 3);
  workload.command = "kill -USR1 $$";
  EXPECT_EQ(run().exit_status, 128 + SIGUSR1);
  workload.command = "sleep 600";
  workload.timeout = std::chrono::milliseconds(200);
  EXPECT_EQ(run().exit_status, std::nullopt);
}

TEST_P(WithoutQemu, WarningsArePassedOnOnceAndStayText) {
  workload.command = R"(printf 'culprit-warning: \033[2Jlow\nnot culprit-warning: this\n' >&2)";
  workload.check = workload.command;
  EXPECT_THAT(run().warnings,
              ElementsAre(::testing::AllOf(HasSubstr("low"), ::testing::Not(HasSubstr("\033")))));
}

INSTANTIATE_TEST_SUITE_P(, WithoutQemu,
                         ::testing::Values(config::MachineKind::Host, config::MachineKind::Command),
                         [](const auto& kind) { return kind.index == 0 ? "Host" : "Rig"; });

class OnTheHost : public MachineFixture {
 protected:
  OnTheHost() { machine.kind = config::MachineKind::Host; }
};

TEST_F(OnTheHost, StartsInTheConfigsFolderWithTheArtifact) {
  vm::write_file(request.artifact / "it", "built\n");
  workload.command = R"(pwd; cat "$CULPRIT_OUT/it")";
  const auto result = run();
  EXPECT_EQ(result.out, folder.string() + "\nbuilt\n");
  EXPECT_TRUE(result.conditions.contains("load"));
}

TEST_F(OnTheHost, KeepsToItsCpus) {
  const auto cpu = static_cast<unsigned>(::sched_getcpu());
  machine.pin = {cpu};
  workload.command = "awk '/Cpus_allowed_list/ { print $2 }' /proc/self/status";
  EXPECT_EQ(run().out, std::to_string(cpu) + "\n");
}

TEST_F(OnTheHost, AKillOrAFullDiskIsFirstBlamedOnTheHost) {
  for (const std::string signal : {"KILL", "TERM", "HUP"}) {
    workload.command = "kill -" + signal + " $$";
    EXPECT_THAT(outcome_of(run()), StartsWith("host fault, or else workload"));
  }
  workload.command = "ulimit -c 0; kill -SEGV $$";
  EXPECT_THAT(outcome_of(run()), StartsWith("workload: "));
  workload.command = "cat /proc/version >/dev/full";
  EXPECT_THAT(outcome_of(run()), StartsWith("host fault, or else workload"));
  EXPECT_THAT(log(), HasSubstr("No space left"));
}

TEST_F(OnTheHost, ServesADownloadAtItsRate) {
  workload.download = vm::Download{.bytes = 300'000, .bits_per_second = 8e6};
  workload.warmups = 1;
  workload.command = R"(busybox wget -Y off -q -O - "$CULPRIT_DOWNLOAD_URL" | wc -c)";
  const auto result = run();
  EXPECT_EQ(result.out, "300000\n");
  EXPECT_GE(times_of(result).real, 0.3);
}

TEST_F(OnTheHost, WorkersThatStartTogetherPrepareOnce) {
  workload.prepare = R"(echo once >>diary; sleep 0.2; echo made >"$CULPRIT_PREPARED/it")";
  workload.command = R"(cat "$CULPRIT_PREPARED/it")";
  const pid_t other = ::fork();
  const bool got_it = run().out == "made\n";
  if (other == 0) {
    ::_exit(got_it ? 0 : 1);
  }
  int status = -1;
  ::waitpid(other, &status, 0);
  EXPECT_TRUE(got_it);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(vm::read_file(folder / "diary"), "once\n");
}

}  // namespace
}  // namespace culprit::machine
