// A run measures what it seems to, and changes nothing that a later one reads.
#include "project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Isolation : public Project {
 protected:
  void make_step() { make_history(4, {{3, {{"cost", "120\n"}}}}); }
};

TEST_F(Isolation, WhatARunDoesToItsArtifactIsGoneByTheNext) {
  make_step();
  config.build_command +=
      " && mkdir \"$CULPRIT_OUT/data\" && echo 0 | tee \"$CULPRIT_OUT/cost-a\" > "
      "\"$CULPRIT_OUT/data/b\"";
  config.workload_command += R"sh(
    cd "$CULPRIT_OUT"
    echo 9 > cost-a; echo 9 >> cost-new; rm data/b; chmod 500 data; ln -s cost link)sh";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
  EXPECT_EQ(sql("SELECT count(DISTINCT value) FROM measurements"), 2);
  EXPECT_EQ(sql("SELECT count(*) FROM runs WHERE outcome != 'ok'"), 0);
}

TEST_F(Isolation, RowsThatDoctorAddedDoNotReachAComparison) {
  make_history(1);
  config.workload_command += "; echo 4 >> \"$CULPRIT_OUT/cost\"";
  config.source = "range = \"old..new\"";
  ASSERT_TRUE(culprit({"doctor"}).exit.ok());
  EXPECT_TRUE(culprit({"compare", "old", "new", "--fail-on-regression"}).exit.ok());
  EXPECT_EQ(sql("SELECT max(value) FROM measurements"), 100);
}

TEST_F(Isolation, ALargeFileIsCopiedOnceAndNotForEveryRun) {
  make_history(1);
  config.workload_command +=
      "; stat -c '%i %z' \"$CULPRIT_OUT/cost\" >> \"seen-$CULPRIT_COMMIT\"; touch "
      "\"$CULPRIT_OUT/cache\"";
  search();
  EXPECT_EQ(vm::run({.arguments = {"sh", "-c", "sort -u seen-* | wc -l"}, .folder = home()}).out,
            "1\n");
}

TEST_F(Isolation, WhatARunDoesToThePreparedFolderIsGoneToo) {
  make_history(2);
  config.workload = "prepare = 'echo row > \"$CULPRIT_PREPARED/table\"'";
  config.workload_command =
      "cd \"$CULPRIT_PREPARED\"; echo row >> table; echo value $(wc -l < table)";
  search();
  EXPECT_EQ(sql("SELECT max(value) FROM measurements"), 2);
}

TEST_F(Isolation, ASharedPrepareCannotTakeInOneCommit) {
  make_step();
  config.workload_command = "echo value $(cat \"$CULPRIT_PREPARED/cost\")";
  config.workload = R"(prepare = 'cp "$CULPRIT_OUT/cost" "$CULPRIT_PREPARED"')";
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "each-revision"));
  vm::write_file(home() / "link.sh", R"(cp "$CULPRIT_OUT/cost" "$CULPRIT_PREPARED")");
  config.workload = "prepare = 'sh link.sh'";
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "each-revision"));
  config.workload += "\nprepare_for = \"each-revision\"";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
}

TEST_F(Isolation, TheScriptThatACommandStartsIsInTheKey) {
  make_step();
  const std::string script =
      std::exchange(config.workload_command, "echo >> log; N=1 timeout 60 sh -u \"outer.sh\" log");
  vm::write_file(home() / "outer.sh", "# Not ./log\n. ./inner.sh\n");
  vm::write_file(home() / "inner.sh", "echo value 100\n");
  EXPECT_THAT(culprits_in(search()), IsEmpty());
  vm::write_file(home() / "inner.sh", script);
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
  EXPECT_EQ(sql("SELECT count(*) FROM series"), 2);
}

TEST_F(Isolation, SoIsTheScriptOfABuild) {
  make_step();
  const std::string script =
      std::exchange(config.build_command, "\"$CULPRIT_CONFIG_DIR/build.sh\"");
  vm::write_file(home() / "build.sh", "echo 100 > \"$CULPRIT_OUT/cost\"", 0777);
  EXPECT_THAT(culprits_in(search()), IsEmpty());
  vm::write_file(home() / "build.sh", script);
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[3]));
}

TEST_F(Isolation, TheHeadlineSaysThatTheEndsAreTheSameOrEmpty) {
  make_history(2);
  EXPECT_THAT(culprit({"run", "old..new"}).out,
              HasSubstr("no step, but both ends build the same bytes"));
  config.build_command = "true";
  config.workload_command = "echo value 1";
  EXPECT_EQ(search().at("blind_spot"), "the artifact is empty");
}

TEST_F(Isolation, AnOptionalSubmoduleIsBuiltFromTheUsersCopyOrElseNamed) {
  testing::GitRepo library(home() / "library");
  const Words versions = library.commit_each({{{"cost", "0\n"}}, {{"cost", "20\n"}}});
  make_history(0, {{0,
                    {{".gitmodules", "[submodule \"lib\"]\npath = lib\nupdate = none\nurl = " +
                                         library.path().string() + "\n"}}}});
  for (const char* tag : {"old", "new"}) {
    repo.git({"read-tree", "HEAD"});
    repo.git({"update-index", "--add", "--cacheinfo",
              "160000," + versions[tag[0] == 'n' ? 1 : 0] + ",lib"});
    repo.git({"commit", "-qm", tag});
    repo.git({"tag", "-f", tag});
  }
  config.build_command += " && { [ ! -e lib/cost ] || cp lib/cost \"$CULPRIT_OUT/cost-lib\"; }";
  EXPECT_EQ(search().at("blind_spot"), "a submodule was left out");
  repo.git({"clone", "-q", library.path(), "lib"});
  EXPECT_THAT(culprits_in(search()), ElementsAre(repo.git({"rev-parse", "new"})));
}

TEST_F(Isolation, ALineThatFailsFailsItsScript) {
  make_history(4, {{0, {{"bench", "echo value 100"}}},
                   {3, {{"bench", "echo value 40; kill -SEGV $$"}}},
                   {4, {{"broken", "yes"}}}});
  config.build_command = "test ! -s broken\ncp bench \"$CULPRIT_OUT\"";
  config.workload_command = "sh \"$CULPRIT_OUT/bench\"\nrm -f bench.tmp";
  for (const char* machine :
       {"kind = \"host\"", "kind = \"command\"\nrun = 'sh -c \"$CULPRIT_COMMAND\"'"}) {
    config.machine = machine;
    const auto found = search();
    EXPECT_THAT(culprits_in(found), IsEmpty());
    EXPECT_EQ(found["failures"][0]["first"], commits[3]);
  }
  EXPECT_GT(sql("SELECT count(*) FROM builds WHERE outcome = 'build'"), 0);
}

}  // namespace
}  // namespace culprit::e2e
