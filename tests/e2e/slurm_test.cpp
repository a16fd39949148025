#include <csignal>
#include <cstdlib>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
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
  config.more = "[executor]\nkind = \"slurm\"\nshared_dir = \"shared\"";
  std::filesystem::create_directory(home() / "shared");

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

}  // namespace
}  // namespace culprit::e2e
