#include <fmt/format.h>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Suspects : public Project {
 protected:
  void SetUp() override {
    if (!vm::find_program("valgrind")) {
      GTEST_SKIP() << "valgrind is not installed";
    }
    config.build_command = R"(cc -O1 -fno-inline $(cat flags) -o "$CULPRIT_OUT/bench" *.c)";
    config.workload_command = R"(exec "$CULPRIT_OUT/bench")";
    config.metrics = "[[metric]]\nname = \"user_instructions\"";
    config.search = "build_cost = 50";
  }

  static std::string program(const std::string& more) {
    return fmt::format(
        "volatile int x;\nint churn(int a)\n{{\n  for (int n = 0; n < 999999; n++) a = a * 3 + "
        "n;\n  {}\n  return a;\n}}\n"
        "int main(void)\n{{\n  x = churn(x);\n}}\n",
        more);
  }

  /// Each other commit edits a function that never runs.
  void make_program(const std::map<std::size_t, Files>& changes) {
    std::map<std::size_t, Files> all = changes;
    all[0] = {{"main.c", program("")}, {"flags", ""}};
    for (std::size_t i = 0; i <= 300; ++i) {
      all[i]["idle.c"] = fmt::format("int idle(void)\n{{\n  return {};\n}}\n", i);
    }
    make_history(300, all);
  }
};

TEST_F(Suspects, AreListedAfterTheEndsAloneAndThenTriedFirst) {
  make_program({{187, {{"main.c", program("for (int n = 0; n < 1999999; n++) a = a * 5 + n;")}}}});
  const vm::Output guess = culprit({"suspects", "old..new"});
  EXPECT_THAT(guess.out, AllOf(HasSubstr("guesses"), HasSubstr(commits[187].substr(0, 12)),
                               HasSubstr("changes churn")))
      << guess.err;
  EXPECT_EQ(sql("SELECT count(*) FROM builds"), 2);
  EXPECT_EQ(report()["suspects"][0]["commit"], commits[187]);
  EXPECT_THAT(culprit({"status"}).out, HasSubstr("a guess: " + commits[187].substr(0, 12)));

  EXPECT_THAT(culprits_in(search({"--top", "1"})), ElementsAre(commits[187]));
  EXPECT_LE(sql("SELECT count(DISTINCT commit_id) FROM builds"), 5);
  EXPECT_EQ(sql("SELECT count(*) FROM function_costs"), 2);
  EXPECT_THAT(culprit({"explain"}).out, AllOf(HasSubstr("churn"), HasSubstr("called from main")));
}

TEST_F(Suspects, ThatAreInnocentAreNotNamed) {
  make_program({{60, {{"main.c", program("a += x;")}}}, {211, {{"flags", "-O0"}}}});
  EXPECT_THAT(culprits_in(search({"--top", "1"})), ElementsAre(commits[211]));
  EXPECT_LE(sql("SELECT count(DISTINCT commit_id) FROM builds"), 2 + 9 + 3);
}

TEST_F(Suspects, AProfileThatFailsOnlyLeavesTheSearchWithoutHints) {
  make_program({{187, {{"flags", "-O0"}}}});
  config.workload_command = R"(test -z "$CULPRIT_METRIC"; exec "$CULPRIT_OUT/bench")";
  EXPECT_THAT(culprits_in(search({"--top", "1"})), ElementsAre(commits[187]));
  EXPECT_EQ(sql("SELECT count(*) FROM function_costs WHERE functions = '[]'"), 2);
  EXPECT_EQ(sql("SELECT count(*) FROM runs WHERE outcome != 'ok'"), 0);
}

using Relanding = Project;

TEST_F(Relanding, IsFoundByTheMessagesThatNameTheFirstLanding) {
  make_history(33, {{31, {{"cost", "120\n"}}}});
  const std::string revert =
      repo.commit("Revert\n\nThis reverts commit " + commits[31] + ".", {{"cost", "100\n"}});
  repo.commit_each({{{"a", "1"}}, {{"a", "2"}}});
  const std::string again =
      repo.commit("Reapply\n\nThis reverts commit " + revert + ".", {{"cost", "120\n"}});
  repo.commit_each(std::vector<Files>(27));
  repo.git({"tag", "--force", "new"});
  EXPECT_THAT(culprits_in(search()),
              AllOf(Contains(again), Contains(revert), Contains(commits[31])));
  EXPECT_THAT(culprit({"report"}).out, HasSubstr("Reverted by " + revert.substr(0, 12)));
}

}  // namespace
}  // namespace culprit::e2e
