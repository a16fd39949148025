#include <fmt/format.h>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class History : public Project {
 protected:
  /// Branches off `from`, commits each set of files, and goes back to main.
  Words branch(const std::string& name, const std::string& from, std::vector<Files> changes) {
    repo.git({"checkout", "--quiet", "-b", name, from});
    for (std::size_t i = 0; i < changes.size(); ++i) {
      changes[i][name] = std::to_string(i);
    }
    Words made = repo.commit_each(changes);
    repo.git({"checkout", "--quiet", "main"});
    return made;
  }

  void end_here() {
    repo.commit("Release");
    repo.git({"tag", "--force", "new"});
  }
};

TEST_F(History, GoesDownNestedAndOctopusMerges) {
  make_history(10);
  const Words inner = branch("inner", commits[2], {{}, {{"cost.inner", "30\n"}}, {}});
  branch("outer", commits[4], {{}, {}});
  branch("harmless", commits[6], {{}, {}});
  repo.git({"checkout", "--quiet", "outer"});
  repo.merge({"inner"});
  repo.git({"checkout", "--quiet", "main"});
  repo.merge({"harmless", "outer"});
  end_here();
  EXPECT_THAT(culprits_in(search()), ElementsAre(inner[1]));
}

TEST_F(History, FindsAStepOnABranchWhoseOldSlowBaseDilutesIt) {
  make_history(10, {{0, {{"cost", "200\n"}}}, {3, {{"cost", "100\n"}}}});
  repo.git({"tag", "--force", "old", commits[5]});
  const Words side = branch("side", commits[1], {{}, {}, {{"cost.side", "8\n"}}, {}});
  repo.merge({"side"});
  end_here();
  EXPECT_THAT(culprits_in(search()), ElementsAre(side[2]));
}

TEST_F(History, NamesAMergeWhoseParentsAreEachFine) {
  make_history(6, {{4, {{"cost.a", "0\n"}}}});
  branch("side", commits[1], {{}, {{"cost.b", "0\n"}}});
  const std::string merge = repo.merge({"side"});
  end_here();
  config.workload_command =
      "cd \"$CULPRIT_OUT\"; test -e cost.a -a -e cost.b && echo value 150 || echo value 100";
  const auto found = search();
  ASSERT_THAT(culprits_in(found), ElementsAre(merge));
  EXPECT_EQ(found["steps"][0]["kind"], "interaction");
}

TEST_F(History, FindsTheMergedCommitThatBrokeTheNewEnd) {
  make_history(6);
  const Words side = branch("side", commits[1], {{}, {}, {{"broken", "x"}}, {}});
  repo.merge({"side"});
  end_here();
  EXPECT_EQ(search()["failures"][0]["first"], side[2]);
}

TEST_F(History, DivergedEndsGoThroughTheMergeBase) {
  make_history(20, {{15, {{"cost", "110\n"}}}});
  const Words stable = branch("stable", commits[5], {{}, {{"cost", "80\n"}}, {}});
  repo.git({"tag", "--force", "old", "stable"});
  const auto found = search();
  ASSERT_THAT(culprits_in(found), ElementsAre(stable[1], commits[15]));
  EXPECT_EQ(found["steps"][0]["side"], "old");
  EXPECT_EQ(found["steps"][0]["before"], stable[0]);
  EXPECT_NEAR(found["steps"][0]["change"], -0.2, 0.001);
  EXPECT_EQ(found["steps"][0]["regression"], true);
  EXPECT_EQ(found["steps"][1]["side"], "new");
}

TEST_F(History, ABackportIsNoDifferenceBetweenDivergedEnds) {
  make_history(12, {{4, {{"cost.fix", "30\n"}}}, {9, {{"cost", "120\n"}}}});
  repo.git({"checkout", "--quiet", "-b", "stable", commits[1]});
  repo.commit("Backport\n\ncommit " + commits[4] + " upstream.", {{"cost.fix", "30\n"}});
  repo.commit("Stable release", {{"version", "1"}});
  repo.git({"tag", "--force", "old"});
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[9]));
}

TEST_F(History, StopsAtMergesWhenAskedAndElseGivesTheBranchsNetEffect) {
  make_history(6);
  const Words side =
      branch("side", commits[1], {{}, {{"cost.side", "50\n"}}, {{"cost.side", "20\n"}}, {}});
  const std::string merge = repo.merge({"side"});
  end_here();
  const auto outer = search({"--stop-at-merges"});
  ASSERT_THAT(culprits_in(outer), ElementsAre(merge));
  EXPECT_EQ(outer["steps"][0]["kind"], "merge");
  EXPECT_THAT(culprit({"report"}).out, HasSubstr("This merge of 4 commits"));

  const auto inner = search();
  ASSERT_THAT(culprits_in(inner), ElementsAre(side[1], side[2]));
  EXPECT_NEAR(inner["steps"][0]["branch"]["change"], 0.2, 0.01);
}

TEST_F(History, NoCommitIsBlamedForASwitchOfBuildSettings) {
  make_history(30, {{11, {{"cost", "120\n"}}}, {25, {{"cost", "150\n"}}}});
  config.build_command += " && echo ${EXTRA:-0} > \"$CULPRIT_OUT/cost.extra\"";
  config.more =
      fmt::format("[[build.range]]\ncommits = \"..{}\"\nenv = {{ EXTRA = \"50\" }}", commits[10]);
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[25], commits[11]));
  EXPECT_NEAR(found["steps"][1]["change"], 0.2, 0.001);
  EXPECT_THAT(culprit({"report"}).out, HasSubstr("-33.3%"));
}

TEST_F(History, ACherryPickMakesOldCommitsBuild) {
  make_history(30, {{0, {{"broken", "x"}}}, {6, {{"cost", "120\n"}}}});
  const Words fix = branch("fix", commits[0], {{{"broken", ""}}});
  const std::string last_broken = commits.back();
  repo.commit("Mend the build", {{"broken", ""}});
  end_here();
  config.more = fmt::format("[[build.range]]\ncommits = \"..{}\"\ncherry_pick = [\"{}\"]",
                            last_broken, fix[0]);
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[6]));
  EXPECT_THAT(found["failures"], IsEmpty());
}

TEST_F(History, AReusedTreeThatLiesBlamesNobody) {
  make_history(40, {{13, {{"cost", "130\n"}}}});
  config.build = "incremental = true";
  config.build_command = "test -e object || cp cost object; cp object \"$CULPRIT_OUT/cost\"";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[13]));
}

TEST_F(History, AFailedIncrementalBuildIsTriedFromClean) {
  make_history(20, {{13, {{"cost", "130\n"}}}});
  config.build = "incremental = true";
  config.build_command = "test ! -e object && touch object && cp cost \"$CULPRIT_OUT\"";
  const auto found = search();
  EXPECT_THAT(culprits_in(found), ElementsAre(commits[13]));
  EXPECT_THAT(found["failures"], IsEmpty());
}

}  // namespace
}  // namespace culprit::e2e
