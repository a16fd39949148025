#include <csignal>

#include "machine_fixture.h"
#include "model/errors.h"
#include "vm/host/process.h"

namespace culprit::machine {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

/// The "board" is this host.
class Rig : public MachineFixture {
 protected:
  Rig() {
    machine.kind = config::MachineKind::Command;
    rig = {.install = R"(echo install >diary; echo "$CULPRIT_COMMIT" >installed)",
           .boot = "echo boot >>diary; cp installed booted",
           .verify = R"(echo verify >>diary; grep "$CULPRIT_COMMIT" booted)",
           .run = R"(echo run >>diary; echo Welcome; env -i sh -c "$CULPRIT_COMMAND")",
           .power_cycle = "echo power >>diary"};
  }

  std::string diary() const { return vm::read_file(folder / "diary"); }

  vm::RigHooks& rig = machine.rig;
};

TEST_F(Rig, CarriesFilesThereAndResultsBackAndCleansUp) {
  vm::write_file(folder / "data", "carried\n");
  workload.files = {{folder / "data", "in/data"}};
  workload.command = "cat in/data; pwd >&2";
  const auto result = run();

  ASSERT_EQ(outcome_of(result), "completed");
  EXPECT_EQ(result.out, "carried\n");
  EXPECT_EQ(diary(), "install\nboot\nverify\nrun\n");
  EXPECT_THAT(result.err, StartsWith("/var/tmp/culprit-"));
  EXPECT_FALSE(std::filesystem::exists(result.err.substr(0, result.err.size() - 1)));
}

TEST_F(Rig, TheMachineItselfEndsTheDaemonsOfARun) {
  rig = {.run = R"(sh -c "$CULPRIT_COMMAND" && flock -n lock echo free >diary)"};
  workload.env["LOCK"] = folder / "lock";
  for (const vm::Os os : {vm::Os::Linux, vm::Os::FreeBsd}) {
    machine.os = os;
    workload.setup = starting_daemon("$LOCK", os == vm::Os::Linux);
    ASSERT_EQ(outcome_of(run()), "completed");
    EXPECT_EQ(diary(), "free\n");
  }
}

TEST_F(Rig, ASessionThatWasLeftRunningEndsBeforeTheNextStarts) {
  // Like sshd, this is no child of the run, and goes on when the connection is cut.
  vm::Command server = vm::shell(R"(until [ -e command ]; do sleep 0.01; done; sh command <input)");
  server.folder = folder;
  const vm::Process machine_itself(server);
  workload.env["LOCK"] = folder / "lock";
  workload.command = starting_daemon("$LOCK") + "; sleep 600";
  rig = {.run = R"(cat >input; echo "$CULPRIT_COMMAND" >new; mv new command
                   while flock -n lock true; do sleep 0.01; done; exit 255)"};
  ASSERT_THAT(outcome_of(run()), StartsWith("host fault"));
  ASSERT_TRUE(is_locked(folder / "lock"));

  rig = {};
  workload.command = R"(flock -n "$LOCK" true)";
  EXPECT_EQ(outcome_of(run()), "completed");
}

TEST_F(Rig, ADaemonOfAHookEndsWithTheRun) {
  rig = {.boot = starting_daemon("lock")};
  ASSERT_EQ(outcome_of(run()), "completed");
  EXPECT_FALSE(is_locked(folder / "lock"));
}

TEST_F(Rig, TheSignalThatEndsACommandShowsThroughTime) {
  machine.os = vm::Os::NetBsd;
  // Like the BSDs' own, this time(1) exits with 1 whatever the signal.
  std::filesystem::create_directory(folder / "bin");
  vm::write_file(folder / "bin/time",
                 "#!/usr/bin/perl\nshift; system @ARGV; exit($? & 127 ? 1 : $? >> 8)\n", 0755);
  rig = {.run = R"(PATH=$PWD/bin:$PATH sh -c "$CULPRIT_COMMAND")"};
  workload.command = "kill -USR1 $$";
  EXPECT_EQ(run().exit_status, 128 + SIGUSR1);
}

TEST_F(Rig, TheWrongBuildIsNeverMeasured) {
  rig.boot = "echo an older one >booted";
  EXPECT_THAT(outcome_of(run()), StartsWith("host fault, or else boot: the rig's verify hook"));
  EXPECT_EQ(diary(), "install\nverify\npower\n");
}

TEST_F(Rig, AHooksStatusSaysWhoseFaultItIs) {
  rig.boot = "exit 125";
  EXPECT_THAT(outcome_of(run()), StartsWith("skipped"));
  rig.boot = "echo no serial adapter; exit 75";
  EXPECT_EQ(outcome_of(run()),
            "host fault: the rig's boot hook exited with 75:\nno serial adapter");
  rig.boot = "./mistyped";
  EXPECT_THAT(outcome_of(run()), StartsWith("host fault: "));
  rig.boot = "exit 1";
  EXPECT_THAT(outcome_of(run()), StartsWith("boot: "));
  rig.boot = "echo 'Kernel panic - not syncing: Fatal exception'; exit 1";
  EXPECT_THAT(outcome_of(run()), StartsWith("panic: "));
  rig.power_cycle = "exit 1";
  EXPECT_THAT(outcome_of(run()), StartsWith("host fault: the rig's power_cycle hook"));
}

TEST_F(Rig, AnOldPanicOnTheConsoleOfAGoodBootIsNoFailure) {
  rig.boot = "echo 'Kernel panic - not syncing: the last build'; cp installed booted";
  EXPECT_EQ(outcome_of(run()), "completed");
}

TEST_F(Rig, ABrokenConnectionIsAPanicOnlyIfItRepeats) {
  rig.run = "printf @culprit:3:command:0@; exit 255";
  EXPECT_THAT(outcome_of(run()), StartsWith("host fault, or else panic"));
  EXPECT_THAT(diary(), HasSubstr("power"));
}

TEST_F(Rig, ARunHookThatIgnoresTheWorkloadIsAMistake) {
  rig.run = "echo 1.0 real";
  EXPECT_THAT([&] { run(); },
              ::testing::ThrowsMessage<model::InputError>(HasSubstr("must run $CULPRIT_COMMAND")));
}

TEST_F(Rig, NeverHasTarCopyFromFileToFile) {
  script("tar", R"sh(
    case $1$2 in cf-) test -p /dev/stdout ;; xf-) test ! -f /dev/stdin ;; *) false ;; esac &&
      exec /bin/tar "$@")sh");
  script("cpio", "false");
  rig = {.run = R"(cat | PATH=$PWD:$PATH sh -c "$CULPRIT_COMMAND")"};
  workload.prepare = "echo made > $CULPRIT_PREPARED/file";
  workload.command = "cat $CULPRIT_PREPARED/file";
  const auto result = run();
  ASSERT_EQ(outcome_of(result), "completed");
  EXPECT_EQ(result.out, "made\n");
}

TEST_F(Rig, AMachineWithoutACompilerUsesWhatWasCompiledForIt) {
  std::filesystem::create_directory(folder / "bin");
  for (const char* tool : {"sh", "tar", "dd", "rm", "mv", "uname", "grep", "cut", "cat", "wc"}) {
    std::filesystem::create_symlink(vm::find_program(tool).value(), folder / "bin" / tool);
  }
  vm::write_file(folder / "ready/made", "elsewhere\n");
  workload.precompiled = folder / "ready";
  workload.prepare = R"(echo here >"$CULPRIT_PREPARED/made")";
  workload.command = R"(cat "$CULPRIT_PREPARED/made")";
  EXPECT_EQ(run().out, "here\n");
  rig.run = R"(PATH=$PWD/bin sh -c "$CULPRIT_COMMAND")";
  EXPECT_EQ(run().out, "elsewhere\n");
}

class SharedBoot : public Rig {
 protected:
  std::vector<model::RunResult> run_with(const std::vector<std::string>& commands) {
    workload.name = "first";
    for (const std::string& command : commands) {
      request.followers.emplace_back().command = command;
      request.followers.back().name = "follower";
    }
    request.followers_run = commands.size();
    const vm::TemporaryFolder scratch(folder);
    request.scratch = scratch.path();
    return tested()->run_all(request);
  }
};

TEST_F(SharedBoot, EachWorkloadHasItsOwnSamplesScratchFolderAndDaemons) {
  workload.env["LOCK"] = folder / "lock";
  workload.setup = starting_daemon("$LOCK", false) + "\necho 0 >$CULPRIT_SCRATCH/count";
  workload.reset = "echo reset >>$CULPRIT_SCRATCH/count";
  workload.command = "wc -l <$CULPRIT_SCRATCH/count";
  workload.warmups = 1;
  workload.repeats = 2;
  const auto results = run_with(
      {"ls $CULPRIT_SCRATCH; flock -n " + vm::shell_quote(folder / "lock") + " echo free"});

  ASSERT_EQ(results.size(), 2U);
  ASSERT_EQ(results[0].earlier_samples.size(), 1U);
  EXPECT_EQ(results[0].earlier_samples[0].out + results[0].out, "2\n3\n");
  EXPECT_EQ(results[1].out, "free\n");
  EXPECT_EQ(diary(), "install\nboot\nverify\nrun\n");
}

TEST_F(SharedBoot, AFailureSpoilsOnlyWhatComesAfterIt) {
  const auto results = run_with({"echo broken; false", "true"});
  ASSERT_EQ(results.size(), 3U);
  EXPECT_EQ(outcome_of(results[0]), "completed");
  EXPECT_THAT(outcome_of(results[1]), StartsWith("workload: the workload's command exited with 1"));
  EXPECT_THAT(outcome_of(results[2]),
              StartsWith("workload: earlier in the same boot, under follower"));
}

TEST_F(SharedBoot, WhatWentDownWithTheMachineIsRunAgain) {
  workload.timeout = std::chrono::seconds(3);
  workload.command = "echo fine";
  const auto results = run_with({"sleep 600"});
  ASSERT_EQ(results.size(), 2U);
  EXPECT_EQ(results[0].out, "fine\n");
  EXPECT_THAT(outcome_of(results[1]), StartsWith("timeout"));
}

}  // namespace
}  // namespace culprit::machine
