#include <fmt/format.h>

#include <csignal>
#include <cstdlib>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Slurm : public Project {
 protected:
  void SetUp() override {
    if (!vm::find_program("slurmctld")) {
      GTEST_SKIP() << "Slurm is not installed; ./quickstart test installs it";
    }
    const vm::Output started = cluster("start");
    ASSERT_TRUE(started.exit.ok()) << started.err;
    ::setenv("SLURM_CONF", (cluster_.path() / "slurm.conf").c_str(), 1);
    config.more = "[executor]\nkind = \"slurm\"\nshared_dir = \"shared\"\n";
    std::filesystem::create_directory(home() / "shared");
  }
  void TearDown() override { cluster("stop"); }

  vm::Output cluster(const std::string& action) const {
    return vm::run(
        {.arguments = {CULPRIT_SOURCE_DIR "/tests/slurm-cluster", action, cluster_.path()}});
  }

  /// Makes the next run wait, and gives its job's id.
  std::string hold_a_run() const {
    vm::write_file(home() / "hold", "");
    EXPECT_TRUE(eventually(
        [&] { return std::filesystem::exists(home() / "held") && !held_job().empty(); }));
    return held_job();
  }
  std::string held_job() const { return vm::read_file(home() / "held"); }

  static std::string slurm(const std::string& command) {
    const vm::Output output = vm::run(vm::shell(command));
    EXPECT_TRUE(output.exit.ok()) << command << ": " << output.err;
    return output.out;
  }

  /// Two builds and two runs, with `script` in front of the real sbatch. It gets the call's number
  /// in $call, and the real program in $real.
  vm::Output run_with_sbatch(const std::string& script) const {
    const auto wrapper = home() / "bin/sbatch";
    vm::write_file(wrapper,
                   fmt::format("#!/bin/sh\necho >> {0}; call=$(wc -l < {0}); real={1}\n{2}\n"
                               "exec \"$real\" \"$@\"\n",
                               vm::shell_quote(home() / "calls"),
                               vm::find_program("sbatch").value().string(), script));
    std::filesystem::permissions(wrapper, std::filesystem::perms::owner_all);
    vm::Command run = command({"run", "old..new", "--max-runs", "2"});
    run.env["PATH"] = wrapper.parent_path().string() + ":" + std::getenv("PATH");
    return vm::run(run, {.timeout = std::chrono::minutes(3)});
  }

  std::string log() const { return vm::read_file(home() / "background.log"); }

 private:
  vm::TemporaryFolder cluster_;
};

TEST_F(Slurm, FindsTheStepsThroughASlowNodeAKilledControllerAndACancelledJob) {
  make_history(24, {{7, {{"cost", "120\n"}}}, {18, {{"cost", "111\n"}}}});
  config.workload_command = R"sh(
    if mv hold held 2> /dev/null; then
      printf %s "$SLURM_JOB_ID" > held
      while test "$(cat held)" = "$SLURM_JOB_ID"; do sleep 0.1; done
    fi
    test "$SLURMD_NODENAME" = node2 && slowness=1.1
    awk "{ print \"value\", \$1 * ${slowness:-1}, \"job $SLURM_JOB_ID\" }" "$CULPRIT_OUT/cost")sh";
  config.search += "\njobs = 3";

  vm::Process first = start({"run", "old..new"});
  const std::string adopted = hold_a_run();
  ::kill(first.id(), SIGKILL);
  first.wait(std::chrono::minutes(1));
  vm::Process second = start({"run"});
  ASSERT_TRUE(eventually([&] {
    return vm::read_file(home() / "background.log").find("adopted") != std::string::npos;
  }));
  std::filesystem::remove(home() / "held");
  ASSERT_TRUE(vm::run({.arguments = {"scancel", hold_a_run()}}).exit.ok());

  const auto exit = second.wait(std::chrono::minutes(8));
  ASSERT_TRUE(exit && exit->ok()) << vm::read_file(home() / "background.log");
  const auto found = report();
  ASSERT_THAT(culprits_in(found), ElementsAre(commits[7], commits[18]));
  EXPECT_NEAR(found["steps"][0]["change"], 0.2, 0.01);
  EXPECT_THAT(found["failures"], IsEmpty());
  EXPECT_GT(
      sql("SELECT count(*) FROM runs WHERE CAST(stdout AS TEXT) LIKE '%job " + adopted + "\n'"), 0);
  EXPECT_GT(sql("SELECT count(*) FROM measurements WHERE host = 'node2'"), 0);
  EXPECT_EQ(sql("SELECT count(*) FROM runs WHERE outcome = 'host'"), 1);
  EXPECT_EQ(sql("SELECT count(*) FROM runs WHERE outcome NOT IN ('ok', 'host')"), 0);

  config.more += "\npartition = \"nowhere\"";
  EXPECT_TRUE(refused(culprit({"run", "old..new", "--state-dir", "other"}), "partition"));
}

TEST_F(Slurm, SubmitsAgainWhatWasRefusedAndRunsNothingTwice) {
  make_history(1);
  config.search += "\njobs = 2";
  config.build_command = R"(echo >> "$CULPRIT_CONFIG_DIR/builds"; )" + config.build_command;
  const vm::Output output = run_with_sbatch(R"sh(case $call in
    1) cat > "$0.in"; "$real" "$@" < "$0.in"; "$real" "$@" < "$0.in"
       echo 'sbatch: error: Socket timed out on send/recv operation' >&2; exit 1 ;;
    2) echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1 ;;
    3) echo 'sbatch: error: QOSMaxWallDurationPerJobLimit' >&2; exit 1 ;;
  esac)sh");
  EXPECT_THAT(output.err, HasSubstr("QOSMaxSubmitJobPerUserLimit"));
  EXPECT_THAT(output.err, HasSubstr("its default limit applies"));
  EXPECT_EQ(sql("SELECT count(*) FROM runs WHERE outcome = 'ok'"), 2) << output.err;
  EXPECT_EQ(sql("SELECT count(*) FROM builds"), 2);
  EXPECT_EQ(vm::read_file(home() / "builds"), "\n\n");
}

TEST_F(Slurm, LetsRunningJobsFinishBeforeItGivesUp) {
  make_history(1);
  config.search += "\njobs = 2";
  slurm("scontrol update partition=test MaxTime=10");
  config.build_command = "sleep 12; " + config.build_command;
  EXPECT_TRUE(refused(run_with_sbatch(R"sh([ "$call" = 1 ] || set -- "$@" --time=11)sh"),
                      "PartitionTimeLimit"));
  EXPECT_EQ(sql("SELECT count(*) FROM builds WHERE outcome = 'ok'"), 1);
}

TEST_F(Slurm, AsksForTheTimeItNeedsAndRunsOnTheNodesOwnDisk) {
  make_history(1);
  slurm("scontrol update partition=test DefaultTime=1 MaxTime=1-2:00:00");
  std::filesystem::create_directory(home() / "local");
  config.more += "scratch_dir = 'local'\nsbatch_args = ['--mem-per-cpu=1', '-J', 'mine']";
  config.build = "timeout = '3d'";
  config.workload = "timeout = '1h'";
  config.workload_command += R"(; echo "$CULPRIT_SCRATCH")";
  EXPECT_EQ(culprit({"run", "old..new", "--max-runs", "1"}).exit.code, 3);
  const std::string jobs = slurm("squeue --states=all --noheader --format='%l %j'");
  EXPECT_THAT(jobs, HasSubstr("1-02:00:00 culprit-"));
  EXPECT_THAT(jobs, HasSubstr("1:25:00 culprit-"));
  EXPECT_EQ(sql("SELECT count(*) FROM runs WHERE CAST(stdout AS TEXT) LIKE '%/local/culprit.%'"),
            1);
  EXPECT_TRUE(eventually([&] { return std::filesystem::is_empty(home() / "local"); }));
}

TEST_F(Slurm, SaysWhyAJobWaitsAndRefusesOneThatCanNeverStart) {
  make_history(1);
  slurm("scontrol update partition=test MaxTime=10");
  const std::string plain = config.more;
  config.more += "sbatch_args = ['--hold']";
  ::setenv("SCANCEL_STATE", "RUNNING", 1);
  vm::Process run = start({"run", "old..new"});
  ::unsetenv("SCANCEL_STATE");
  EXPECT_TRUE(eventually([&] { return log().find("JobHeldUser") != std::string::npos; }));
  EXPECT_TRUE(
      eventually([&] { return culprit({"status"}).out.find("JobHeldUser") != std::string::npos; }));
  ::kill(run.id(), SIGINT);
  run.wait(std::chrono::minutes(2));
  EXPECT_EQ(slurm("squeue --noheader"), "");

  config.more = plain + "sbatch_args = ['--time=11']";
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "PartitionTimeLimit"));
  EXPECT_EQ(slurm("squeue --noheader"), "");
}

TEST_F(Slurm, DropsARunThatWasSuspended) {
  make_history(1);
  config.workload_command = R"sh(
    if mv hold held 2> /dev/null; then
      printf %s "$SLURM_JOB_ID" > held
      while test -e held; do sleep 0.1; done
      echo value 999
    else echo value 100; fi)sh";
  vm::write_file(home() / "hold", "");
  vm::Process run = start({"run", "old..new"});
  ASSERT_TRUE(
      eventually([&] { return std::filesystem::exists(home() / "held") && !held_job().empty(); }));
  slurm("scontrol suspend " + held_job());
  EXPECT_TRUE(eventually([&] { return log().find("is suspended") != std::string::npos; }));
  slurm("scontrol resume " + held_job());
  ASSERT_TRUE(eventually([&] { return slurm("squeue -h -t suspended").empty(); }));
  std::filesystem::remove(home() / "held");
  ASSERT_TRUE(run.wait(std::chrono::minutes(3)));
  EXPECT_EQ(sql("SELECT count(*) FROM runs WHERE outcome = 'host' AND reason LIKE '%suspended%'"),
            1)
      << log();
  EXPECT_EQ(sql("SELECT max(value) FROM measurements"), 100);
}

}  // namespace
}  // namespace culprit::e2e
