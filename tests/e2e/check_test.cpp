#include <sstream>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Check : public Project {
 protected:
  /// On main, a branch "topic" whose third commit of five costs a fifth more.
  void make_topic() {
    make_history(2);
    repo.git({"checkout", "-b", "topic"});
    for (const char* subject : {"One", "Two", "Wake twice", "Four", "Five"}) {
      topic.push_back(repo.commit(subject, {{topic.size() == 2 ? "cost" : subject, "120\n"}}));
    }
    repo.git({"checkout", "main"});
  }

  static void expect_the_third(const vm::Output& output) {
    EXPECT_EQ(output.exit.code, 1) << output.err;
    EXPECT_THAT(output.out,
                AllOf(HasSubstr("1 loss"), HasSubstr("(\"Wake twice\") makes value +20.0%")));
  }

  Words topic;
};

TEST_F(Check, ABranchIsJudgedByItsOwnCommits) {
  make_history(2);
  repo.git({"checkout", "-b", "topic"});
  repo.commit("Harmless", {{"other", "1"}});
  repo.git({"checkout", "main"});
  repo.commit("Faster", {{"cost", "50\n"}});
  const vm::Output output = culprit({"check", "topic", "--format", "markdown"});
  EXPECT_TRUE(output.exit.ok()) << output.err;
  EXPECT_THAT(output.out, ContainsRegex("\\| value \\| 100 \\| 100 \\|.* tie \\|"));
}

TEST_F(Check, ABranchIsCheckedDownToTheCommitAndReportHasItsStep) {
  make_topic();
  const vm::Output output = culprit({"check", "topic"});
  expect_the_third(output);
  EXPECT_EQ(culprits_in(report()), Words{topic[2]});
  EXPECT_EQ(nlohmann::json::parse(
                culprit({"check", "topic", "--format", "json"}).out)["causes"][0]["commit"],
            topic[2]);
}

TEST_F(Check, PatchFilesAndAnMboxAreCheckedDownToThePatchAndAddNothingToTheClone) {
  make_topic();
  std::istringstream files(
      repo.git({"format-patch", "--cover-letter", "-o", home() / "series", "main..topic"}));
  vm::write_file(home() / "series.mbox",
                 repo.git({"format-patch", "--stdout", "main..topic"}) + "\n");
  const std::string objects = repo.git({"count-objects"});
  Words line{"check"};
  for (std::string file; std::getline(files, file);) {
    line.push_back(file);
  }
  expect_the_third(culprit(line));
  expect_the_third(culprit({"check", "series.mbox"}));
  EXPECT_EQ(repo.git({"count-objects"}), objects);
  EXPECT_TRUE(refused(culprit({"compare", "main", line.back()}), "culprit check"));
}

TEST_F(Check, APatchThatDoesNotApplyIsRefused) {
  make_topic();
  vm::write_file(home() / "slow.patch",
                 repo.git({"format-patch", "--stdout", "-1", topic[2]}) + "\n");
  repo.commit("Another cost", {{"cost", "90\n"}});
  EXPECT_TRUE(refused(culprit({"check", "slow.patch"}), "slow.patch"));
}

TEST_F(Check, UncommittedWorkIsMeasuredAndLeftAsItIs) {
  make_history(2);
  vm::write_file(repo.path() / "cost", "80\n");
  vm::Output output = culprit({"check"});
  EXPECT_TRUE(output.exit.ok()) << output.err;
  EXPECT_THAT(output.out, HasSubstr("1 win"));
  vm::write_file(repo.path() / "cost2", "50\n");
  output = culprit({"check"});
  EXPECT_EQ(output.exit.code, 1) << output.err;
  EXPECT_THAT(output.out, HasSubstr("+30.0%"));
  EXPECT_EQ(repo.git({"status", "--porcelain"}), " M cost\n?? cost2");
}

TEST_F(Check, TheShallowCloneOfAMergeIsEnoughForTheVerdictAndADeeperOneNamesTheCommit) {
  make_topic();
  repo.commit("Meanwhile", {{"other", "1"}});
  repo.merge({"topic"});
  const std::filesystem::path origin = home() / "origin";
  repo.git({"clone", "--depth", "2", "file://" + repo.path().string(), home() / "shallow"});
  std::filesystem::rename(repo.path(), origin);
  std::filesystem::rename(home() / "shallow", repo.path());
  repo.git({"remote", "set-url", "origin", "file://" + origin.string()});
  const vm::Output output = culprit({"check", "--base", "HEAD^"});
  EXPECT_EQ(output.exit.code, 1) << output.err;
  EXPECT_THAT(output.out, HasSubstr("too shallow"));
  EXPECT_TRUE(culprit({"compare", "HEAD^", "HEAD"}).exit.ok());
  repo.git({"fetch", "--deepen", "5"});
  expect_the_third(culprit({"check", "--base", "HEAD^"}));
}

TEST_F(Check, ReportAndStatusWorkAfterAComparison) {
  make_topic();
  culprit({"compare", "main", "topic"});
  EXPECT_THAT(culprit({"report"}).out,
              AllOf(HasSubstr("topic against main: worse in value"), HasSubstr("+20.0%")));
  EXPECT_THAT(culprit({"status"}).out,
              AllOf(HasSubstr("topic against main"), Not(HasSubstr("No search"))));
}

TEST_F(Check, TheMailNamesTheFirstReleaseAndItsScriptMeasuresWithoutCulprit) {
  make_history(8, {{5, {{"cost", "120\n"}}}});
  repo.git({"tag", "v1.0", commits[4]});
  repo.git({"tag", "v1.1", commits[6]});
  repo.git({"tag", "v1.2", commits[7]});
  search();
  const std::string mail = culprit({"report", "--format", "mail"}).out;
  EXPECT_THAT(mail, AllOf(ContainsRegex("\nTo: .*@"), HasSubstr("first in v1.1\n")));
  const vm::Output by_hand = vm::run(
      {.arguments = {"sh", "-c", mail.substr(mail.find("set -e\n"))}, .folder = repo.path()});
  EXPECT_EQ(by_hand.out, "value 120\n") << by_hand.err;
}

}  // namespace
}  // namespace culprit::e2e
