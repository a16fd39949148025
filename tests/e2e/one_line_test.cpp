#include <fmt/format.h>

#include <algorithm>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class OneLine : public Project {
 protected:
  vm::Output in_clone(const Words& arguments) const {
    vm::Command line = command(arguments);
    line.folder = repo.path();
    line.env["XDG_STATE_HOME"] = home() / "state";
    return vm::run(line, {.timeout = std::chrono::minutes(9)});
  }

  /// Untracked, as people keep such a script. It counts its starts.
  void write_test(const std::string& script) const {
    const std::filesystem::path file = repo.path() / "test.sh";
    vm::write_file(
        file, fmt::format("#!/bin/sh\necho >>{}\n{}\n", vm::shell_quote(home() / "tries"), script));
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  }
  std::size_t tries() const { return vm::read_file(home() / "tries").size(); }

  static std::string headline(const vm::Output& output) {
    std::string text = output.out.substr(0, output.out.find("\n\n"));
    std::ranges::replace(text, '\n', ' ');
    return text;
  }
};

TEST_F(OneLine, AScriptForGitBisectNamesTheFirstBadCommitAndLeavesTheWorkTreeAlone) {
  make_history(64, {{41, {{"bad", "1"}}}});
  write_test("touch litter; test ! -e bad");
  vm::write_file(repo.path() / "notes", "unsaved");
  const std::string before = repo.git({"status", "--porcelain", "--ignored", "--branch"});
  const vm::Output output = in_clone({"run", "old..new", "--", "./test.sh"});

  EXPECT_THAT(headline(output), HasSubstr("the first bad commit is " + commits[41].substr(0, 12)))
      << output.err;
  EXPECT_THAT(output.err,
              ContainsRegex("to halve the 32 commits left in [0-9a-f]{12}\\.\\.[0-9a-f]{12}"));
  EXPECT_LE(tries(), 14U);
  EXPECT_EQ(repo.git({"status", "--porcelain", "--ignored", "--branch"}), before);

  const std::size_t first = tries();
  EXPECT_EQ(headline(in_clone({"run", "old..new", "--", "./test.sh"})), headline(output));
  EXPECT_EQ(headline(in_clone({"report"})), headline(output));
  EXPECT_EQ(tries(), first);
}

TEST_F(OneLine, AnEditedScriptIsAnotherQuestion) {
  make_history(16, {{5, {{"bad", "1"}}}, {11, {{"worse", "1"}}}});
  write_test("test ! -e bad");
  in_clone({"run", "old..new", "--", "./test.sh"});
  write_test("test ! -e worse");
  EXPECT_THAT(headline(in_clone({"run", "old..new", "--", "./test.sh"})),
              HasSubstr(commits[11].substr(0, 12)));
}

TEST_F(OneLine, Exit125SkipsACommitAnd128StopsTheSearch) {
  make_history(16, {{7, {{"skip", "1"}}}, {8, {{"bad", "1"}}}, {9, {{"skip", ""}}}});
  write_test("test -s skip && exit 125; test ! -e bad");
  EXPECT_THAT(headline(in_clone({"run", "old..new", "--", "./test.sh"})),
              HasSubstr(commits[9].substr(0, 12) + " (\"Change 9\") or a skipped one before it"));
  write_test("exit 200");
  EXPECT_TRUE(refused(in_clone({"run", "old..new", "--", "./test.sh"}), "200"));
}

TEST_F(OneLine, EndsThatAgreeNameNoCommit) {
  make_history(16);
  EXPECT_THAT(headline(in_clone({"run", "old..new", "--", "true"})),
              HasSubstr("does not fail at the new end"));
  EXPECT_TRUE(refused(in_clone({"run", "old..new", "--", "false"}), "passes at neither end"));
}

TEST_F(OneLine, TwoFlagsSearchTheTimeOfWhatIsBuiltAndTheConfigGoesOn) {
  make_history(8, {{0, {{"cost", "0.02"}}}, {5, {{"cost", "0.3"}}}});
  Words line{"run",  "old..new", "--top",         "1",  "--metric",
             "time", "--build",  "cp cost built", "--", "sleep $(cat built)"};
  const vm::Output output = in_clone(line);
  EXPECT_THAT(output.out, HasSubstr(commits[5])) << output.err;

  const std::string written = home() / "written.toml";
  line.insert(line.begin() + 2, {"--write-config", written});
  EXPECT_TRUE(in_clone(line).exit.ok());
  EXPECT_TRUE(refused(in_clone(line), "already exists"));
  EXPECT_THAT(culprit({"doctor", "--config", written, "--runs", "1"}).out,
              Not(ContainsRegex("FAILED|MISSING")));
}

TEST_F(OneLine, FlagsWithoutACommandAreRefused) {
  make_history(2);
  EXPECT_TRUE(
      refused(in_clone({"run", "old..new", "--metric", "time"}), "need a command at the end"));
  EXPECT_TRUE(refused(culprit({"run", "old..new", "--", "true"}), "not in a git repository"));
}

TEST_F(OneLine, CheckFindsTheCommitOfABranchThatFailsATest) {
  make_history(2);
  repo.git({"checkout", "-b", "topic"});
  const Words topic = repo.commit_each({{{"a", "1"}}, {{"bad", "1"}}, {{"b", "1"}}});
  const vm::Output output = in_clone({"check", "--", "test ! -e bad"});
  EXPECT_EQ(output.exit.code, 1);
  EXPECT_THAT(headline(output),
              AllOf(HasSubstr("first bad commit"), HasSubstr(topic[1].substr(0, 12))));
}

}  // namespace
}  // namespace culprit::e2e
