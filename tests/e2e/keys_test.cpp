// All that shapes a figure is in its key, or is kept from it.
#include "project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Keys : public Project {
 protected:
  void make_step() { make_history(4, {{3, {{"cost", "120\n"}}}}); }
};

TEST_F(Keys, VariantsThatDifferInCompilerOptionsAreBuiltApart) {
  make_history(
      0,
      {{0,
        {{"main.c",
          "#include <stdio.h>\nint main(void) { return printf(\"value %d\\n\", COST) < 0; }\n"}}}});
  config.build_command = "$CC main.c -o \"$CULPRIT_OUT/bench\"";
  config.workload_command = "\"$CULPRIT_OUT/bench\"";
  config.more =
      "[variant.a]\nbuild.compiler = \"gcc -DCOST=100\"\n[variant.b]\nbuild.compiler = \"gcc "
      "-DCOST=200\"";
  EXPECT_EQ(culprit({"compare", "new", "--fail-on-regression"}).exit.code, 1);
}

TEST_F(Keys, ANewToolchainPreparesAgain) {
  make_history(4);
  config.build = "toolchain = \"cat compiler\"";
  config.workload =
      "prepare_for = \"each-revision\"\nprepare = 'cp compiler \"$CULPRIT_PREPARED/bench\"'";
  config.workload_command = "echo value $(cat \"$CULPRIT_PREPARED/bench\")";
  vm::write_file(home() / "compiler", "100\n");
  ASSERT_TRUE(culprit({"run", "old.." + commits[2]}).exit.ok());
  vm::write_file(home() / "compiler", "130\n");
  EXPECT_THAT(culprits_in(search()), IsEmpty());
}

TEST_F(Keys, AProgramThatPathLeadsToIsInTheKey) {
  make_step();
  vm::write_file(home() / "one/bench", "echo value 100\n", 0777);
  vm::write_file(home() / "two/bench", config.workload_command, 0777);
  config.workload_command = "bench";
  exported["PATH"] = home() / "one:/usr/bin:/bin";
  EXPECT_THAT(culprits_in(search()), IsEmpty());
  exported["PATH"] = home() / "two:/usr/bin:/bin";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
}

TEST_F(Keys, AnArtifactTakesInTheSharedFolderThatItLinksTo) {
  make_step();
  config.build_command =
      R"(mkdir -p "$PROJECT/base" && cp cost "$PROJECT/base" && ln -s "$PROJECT/base" "$CULPRIT_OUT/bin")";
  config.workload_command = "echo value $(cat \"$CULPRIT_OUT/bin/cost\")";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
}

TEST_F(Keys, BuildsUnderOtherCflagsAreNotMixed) {
  make_history(8, {{7, {{"cost", "120\n"}}}});
  config.build_command += " && printenv CFLAGS > \"$CULPRIT_OUT/cost-of-flags\" || true";
  exported["CFLAGS"] = "30";
  ASSERT_TRUE(culprit({"compare", commits[4], commits[5], commits[6]}).exit.ok());
  EXPECT_EQ(sql("SELECT max(value) FROM measurements"), 130);
  exported.clear();
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[7]));
}

TEST_F(Keys, AVariableThatAScriptNamesStartsANewSeries) {
  make_step();
  config.workload_command =
      "[ \"${THREADS:-1}\" != 1 ] || exec echo value 100\n" + config.workload_command;
  EXPECT_THAT(culprits_in(search()), IsEmpty());
  exported["THREADS"] = "8";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
}

TEST_F(Keys, OtherVariablesReachNeitherBuildsNorRuns) {
  make_step();
  config.build_command += " && ! printenv OMP_NUM_THREADS";
  config.workload_command += " && ! printenv OMP_NUM_THREADS";
  exported["OMP_NUM_THREADS"] = "8";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
  exported.clear();
  search();
  EXPECT_EQ(sql("SELECT count(*) FROM series"), 1);
}

TEST_F(Keys, AToolchainThatChangesBetweenTwoBuildsIsNoticedAtOnce) {
  make_history(2);
  vm::write_file(home() / "library", "0\n");
  config.build = "toolchain = \"sleep .3; cat library\"";
  config.build_command += R"sh( && cp "$PROJECT/library" "$CULPRIT_OUT/cost-of-library"
    [ "$(cat notes)" != 1 ] || echo 30 > "$PROJECT/library")sh";
  const vm::Output output = culprit({"compare", commits[0], commits[1], commits[2]});
  EXPECT_TRUE(refused(output, "toolchain"));
  EXPECT_EQ(sql("SELECT count(*) FROM builds"), 1);
}

TEST_F(Keys, AnEditBehindALinkInFilesStartsANewSeries) {
  make_step();
  const std::string script = std::exchange(config.workload_command, "sh bench/run.sh");
  config.workload = "files = [\"bench\"]";
  std::filesystem::create_directory(home() / "bench");
  std::filesystem::create_symlink(home() / "run.sh", home() / "bench/run.sh");
  std::filesystem::create_symlink(".", home() / "bench/loop");
  vm::write_file(home() / "run.sh", "echo value 100\n");
  EXPECT_THAT(culprits_in(search()), IsEmpty());
  vm::write_file(home() / "run.sh", script);
  EXPECT_THAT(culprit({"run", "old..new"}).err, HasSubstr("new series"));
  EXPECT_THAT(culprits_in(report()), ElementsAre(commits[3]));
}

TEST_F(Keys, AnEditOfWhatTheBuildReadsIsNoStep) {
  make_history(4);
  config.build = "files = [\"inputs\"]";
  config.build_command = R"(cp "$CULPRIT_CONFIG_DIR/inputs/cost" "$CULPRIT_OUT")";
  vm::write_file(home() / "inputs/cost", "100\n");
  ASSERT_TRUE(culprit({"run", "old.." + commits[2]}).exit.ok());
  vm::write_file(home() / "inputs/cost", "130\n");
  const auto found = search();
  EXPECT_THAT(culprits_in(found), IsEmpty());
  EXPECT_THAT(found["notes"].dump(), ::testing::HasSubstr("file inputs"));
  EXPECT_EQ(sql("SELECT count(DISTINCT recipe) FROM builds"), 2);
}

}  // namespace
}  // namespace culprit::e2e
