#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class BadInput : public Project {
 protected:
  BadInput() { make_history(10, {{4, {{"cost", "130\n"}}}}); }
};

TEST_F(BadInput, OnTheCommandLine) {
  EXPECT_TRUE(refused(culprit({"report"}), "culprit run"));
  EXPECT_TRUE(refused(culprit({"run"}), "no range"));
  EXPECT_TRUE(refused(culprit({"run", "old..nowhere"}), "nowhere"));
  EXPECT_TRUE(refused(culprit({"run", "old..old"}), "empty"));
  EXPECT_TRUE(refused(culprit({"run", "new..old"}), "old..new"));
  EXPECT_TRUE(refused(culprit({"run", "old..new", "--max-runs", "-1"}), "--max-runs"));
  EXPECT_TRUE(refused(culprit({"run", "old..new", "--max-time", "soon"}), "--max-time"));
  EXPECT_TRUE(refused(culprit({"run", "old..new", "--format", "pdf"}), "json"));
  EXPECT_TRUE(refused(culprit({"run", "old..new", "--suspect", "old"}), "is not in"));
  EXPECT_TRUE(refused(culprit({"run", "old..new", "--workload", "other"}), "no workload named"));
  EXPECT_TRUE(refused(culprit({"run", "--config", "missing.toml"}), "missing.toml"));
  EXPECT_TRUE(refused(culprit({"rnu"}), "rnu"));
  EXPECT_EQ(sql("SELECT count(*) FROM probes"), 0);
}

TEST_F(BadInput, AMistypedKey) {
  config.search = "treshold = \"5%\"";
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "threshold"));
}

TEST_F(BadInput, NoQemu) {
  config.machine = "accel = \"tcg\"\nqemu = \"no-such-qemu\"";
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "no-such-qemu"));
}

TEST_F(BadInput, ARegexThatNeverMatchesLosesNoRun) {
  const std::string good = config.metrics;
  config.metrics = "[[metric]]\nname = \"value\"\nregex = 'valeu (\\S+)'";
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "culprit.toml:"));
  EXPECT_LE(sql("SELECT count(*) FROM builds"), 3);
  config.metrics = good;
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[4]));
  EXPECT_EQ(sql("SELECT count(*) FROM measurements"), sql("SELECT count(*) FROM runs"));
}

TEST_F(BadInput, WhenNothingBuildsTheCommitsGetAnotherChance) {
  config.build_command = "cat \"$PROJECT/library\" && " + config.build_command;
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "No such file"));
  vm::write_file(home() / "library", "");
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[4]));
}

TEST_F(BadInput, AMissingProgramEndsTheSearchAtItsEnds) {
  config.workload_command = "./helper && " + config.workload_command;
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "not found"));
  EXPECT_EQ(sql("SELECT count(*) FROM builds"), 2);
  std::filesystem::create_symlink("/bin/true", home() / "helper");
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[4]));
}

TEST_F(BadInput, ADamagedDatabaseIsNamedAndLeftAlone) {
  const auto file = home() / ".culprit/culprit.db";
  vm::write_file(file, std::string(4096, 'x'));
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), file));
  EXPECT_TRUE(refused(culprit({"report"}), file));
  EXPECT_EQ(vm::read_file(file), std::string(4096, 'x'));
}

TEST_F(BadInput, AConfigFromWindowsIsTheSameSearch) {
  const auto clean = search();
  const vm::Command run = command({"run", "old..new", "--format", "json"});
  std::string text = "\xEF\xBB\xBF";
  config.machine = "kind = \"Host\"";
  for (const char letter : config_text()) {
    text += letter == '\n' ? "\r\n" : std::string(1, letter);
  }
  vm::write_file(home() / "culprit.toml", text);
  EXPECT_EQ(nlohmann::json::parse(vm::run(run).out), clean);
}

TEST_F(BadInput, EveryCommandHasHelp) {
  for (const std::string name :
       {"run", "report", "status", "init", "doctor", "demo", "compare", "nightly", "gc"}) {
    const vm::Output help = culprit({name, "--help"});
    EXPECT_EQ(help.exit.code, 0);
    EXPECT_THAT(help.out, HasSubstr("culprit " + name));
  }
}

using OwnPart = Project;

TEST_F(OwnPart, AFailureAtBothEndsStopsTheSearchAndBlamesNoCommit) {
  make_history(30);
  vm::write_file(home() / "bin/tar", "#!/bin/sh\n[ $1 = cf ] || exec /bin/tar \"$@\"\n", 0777);
  config.machine = "kind = \"command\"\nrun = 'PATH=$PWD/bin:$PATH sh -c \"$CULPRIT_COMMAND\"'";
  const vm::Output output = culprit({"run", "old..new"});
  EXPECT_EQ(output.exit.code, 4);
  EXPECT_THAT(output.err, ::testing::HasSubstr("at both ends of old..new, culprit's own part"));
  EXPECT_EQ(sql("SELECT count(*) FROM builds"), 2);
  std::filesystem::remove(home() / "bin/tar");
  EXPECT_TRUE(search().at("failures").empty());
}

}  // namespace
}  // namespace culprit::e2e
