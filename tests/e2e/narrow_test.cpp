#include <gmock/gmock.h>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Narrow : public Project {
 protected:
  /// `culprit narrow`, which must succeed; gives the narrowing of the report's first step.
  nlohmann::json narrow() {
    const vm::Output output = culprit({"narrow"});
    EXPECT_EQ(output.exit.code, 0) << output.err;
    printed = output.out;
    return report()["steps"][0]["narrowing"];
  }

  static Words parts_in(const nlohmann::json& narrowing) {
    Words names;
    for (const auto& part : narrowing["parts"]) {
      names.push_back(part["name"]);
    }
    return names;
  }

  std::string printed;
};

TEST_F(Narrow, NamesTheHunkStopsAtItsLimitAndGoesOn) {
  const std::string gap = "0\n0\n0\n0\n0\n0\n0\n0\n";
  make_history(2, {{0, {{"cost-b", "1\n" + gap + "1\n" + gap + "1\n"}}},
                   {1,
                    {{"cost-a", "0\n"},
                     {"cost-b", "1.0\n" + gap + "31\n" + gap + "1.00\n"},
                     {"cost-c", "1\n"},
                     {"notes", "x\n"}}}});
  const auto searched = search();
  EXPECT_EQ(culprit({"narrow", "--max-runs", "8"}).exit.code, 3);
  EXPECT_EQ(report()["steps"][0]["narrowing"]["state"], "unfinished");

  const auto found = narrow();
  EXPECT_THAT(parts_in(found), ElementsAre("cost-b:10"));
  EXPECT_NEAR(found["makes"]["share"], 30.0 / 31, 0.01);
  EXPECT_THAT(printed, HasSubstr("+31"));
  EXPECT_THAT(culprit({"report", "--format", "html"}).out, HasSubstr("cost-b:10"));
  EXPECT_EQ(report()["cost"], searched["cost"]);
  const auto runs = sql("SELECT count(*) FROM runs");
  EXPECT_EQ(narrow(), found);
  EXPECT_EQ(sql("SELECT count(*) FROM runs"), runs);
  EXPECT_TRUE(refused(culprit({"narrow", "--metric", "other"}), "--metric value"));
}

TEST_F(Narrow, NamesTwoThatAreSlowTogetherAndWhatOneNeedsToBuild) {
  config.build_command =
      "test ! -e a -o -e header && cp cost \"$CULPRIT_OUT\" && "
      "if test -e a -a -e m; then echo 50 >\"$CULPRIT_OUT/cost-both\"; fi";
  make_history(1, {{1, {{"a", "1\n"}, {"b", "2\n"}, {"header", "3\n"}, {"m", "4\n"}}}});
  search();
  const auto found = narrow();
  ASSERT_THAT(parts_in(found), ElementsAre("a", "header", "m"));
  EXPECT_THAT(found["parts"][0]["alone"]["problem"].dump(), HasSubstr("cannot be built"));
  EXPECT_EQ(found["parts"][2]["alone"]["share"], 0);
  EXPECT_EQ(found["parts"][2]["others"]["share"], 0);
}

TEST_F(Narrow, CarriesMendsBackAcrossCommitsThatDoNotBuild) {
  config.build_command = "test ! -s other && " + config.build_command;
  make_history(9, {{0, {{"other", ""}}},
                   {2, {{"broken", "1\n"}}},
                   {3, {{"cost-slow", "30\n"}, {"notes", "x\n"}}},
                   {4, {{"other", "1\n"}}},
                   {6, {{"broken", ""}}},
                   {8, {{"other", ""}}}});
  ASSERT_EQ(search()["steps"][0]["kind"], "range");
  const auto found = narrow();
  EXPECT_EQ(found["commits"][0]["commit"], commits[3]);
  EXPECT_EQ(found["commits"][0]["candidates"], 1);
  EXPECT_THAT(found["commits"][0]["mends"], ElementsAre(commits[6], commits[8]));
  EXPECT_THAT(parts_in(found), ElementsAre("cost-slow"));
}

TEST_F(Narrow, BlamesTheMendIfThatIsWhatCosts) {
  config.build_command = "test ! -s broken -o -e cost-mend && cp cost* \"$CULPRIT_OUT\"";
  make_history(5, {{2, {{"broken", "1\n"}}}, {4, {{"cost-mend", "30\n"}}}});
  search();
  const auto found = narrow();
  EXPECT_EQ(found["commits"][0]["commit"], commits[4]);
  EXPECT_THAT(parts_in(found), ElementsAre("cost-mend"));
}

TEST_F(Narrow, GoesIntoASubmoduleAndItsMergedBranch) {
  testing::GitRepo library(home() / "library");
  const std::string first = library.commit("First", {{"cost-library", "0\n"}});
  library.git({"checkout", "-b", "side"});
  library.commit("Harmless", {{"a", "1"}});
  const std::string slow = library.commit("Slow", {{"cost-library", "30\n"}});
  library.commit("Harmless too", {{"a", "2"}});
  library.git({"checkout", "main"});
  library.commit("Elsewhere", {{"b", "1"}});
  library.merge({"side"});
  const std::string last = library.commit("Last", {{"b", "2"}});

  const auto commit_with = [&](const std::string& inner, const std::string& tag) {
    repo.git({"update-index", "--add", "--cacheinfo", "160000," + inner + ",my lib"});
    repo.git({"commit", "-qm", "Update the library"});
    repo.git({"tag", tag});
  };
  repo.commit("Start", {{"cost", "100\n"},
                        {".gitmodules", "[submodule \"lib\"]\npath = my lib\nurl = " +
                                            library.path().string() + "\n"}});
  commit_with(first, "old");
  commit_with(last, "new");
  config.build_command = "cp cost */cost* \"$CULPRIT_OUT\"";
  search();
  const auto found = narrow();
  EXPECT_EQ(found["commits"][0]["commit"], slow);
  EXPECT_EQ(found["commits"][0]["submodule"], "my lib");
  EXPECT_THAT(printed, HasSubstr("(\"Slow\")"));
}

TEST_F(Narrow, NamesTheSettingThatMakesTwoVariantsDiffer) {
  make_history(1);
  config.build_command = "echo $((100 + ${SLOW:-0} + ${A:-0})) >\"$CULPRIT_OUT/cost\"";
  config.more =
      "[variant.a]\nbuild.env = { A = \"1\", B = \"1\" }\n"
      "[variant.b]\nbuild.env = { B = \"2\", SLOW = \"40\", Z = \"1\" }\n"
      "[variant.same]\nbuild.env = { Z = \"1\" }\n";
  const vm::Output output = culprit({"narrow", "--variant", "a", "--variant", "b"});
  ASSERT_EQ(output.exit.code, 0) << output.err;
  EXPECT_THAT(output.out, HasSubstr("build.env.SLOW: (none) -> \"40\""));
  const auto saved =
      nlohmann::json::parse(culprit({"report", "--search", "1", "--format", "json"}).out);
  EXPECT_EQ(saved["narrowings"][0]["all_parts"], 4);
  EXPECT_EQ(saved["narrowings"][0]["parts"].size(), 1U);

  EXPECT_TRUE(refused(culprit({"narrow", "--variant", "same"}), "not shown to differ"));
  EXPECT_TRUE(refused(culprit({"narrow", "--variant", "a", "--variant", "a"}), "two names"));
  EXPECT_TRUE(refused(culprit({"narrow", "--variant", "c"}), "there is no [variant.c]"));
}

TEST_F(Narrow, NamesTheKernelOptionAmongMany) {
  std::string many;
  for (int option = 0; option < 16; ++option) {
    many += "CONFIG_OPTION_" + std::to_string(option) + "=y\n";
  }
  vm::write_file(home() / "many.config", many);
  make_history(
      1, {{0,
           {{"Makefile", vm::read_file(CULPRIT_SOURCE_DIR "/tests/build/stand_ins/kbuild.mk")},
            {"Kconfig", "CONFIG_GONE\n"},
            {"mm/fault.c", "int handle_fault(void) { return 1; }\n"}}}});
  config.build_command.clear();
  config.build = "system = \"linux\"\nbase_config = \"tinyconfig\"";
  config.workload_command =
      "echo value $((100 + 30 * $(grep -c OPTION_11=y \"$CULPRIT_OUT/config\")))";
  config.more = "[variant.many]\nbuild.fragments = [\"many.config\"]\n";
  const vm::Output output = culprit({"narrow", "--variant", "many"});
  ASSERT_EQ(output.exit.code, 0) << output.err;
  EXPECT_THAT(output.out, HasSubstr("this one alone makes 100%"));
  EXPECT_THAT(output.out, HasSubstr("CONFIG_OPTION_11: n -> y"));
  EXPECT_LE(sql("SELECT count(*) FROM builds"), 8);
}

}  // namespace
}  // namespace culprit::e2e
