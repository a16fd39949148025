#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::HasSubstr;

/// The program is slow while hot() lies at one place in a kibibyte, as if it shared a cache's set
/// there. Commit 2 adds code that never runs and puts it there, and commit 4 adds real work.
class Layouts : public Project {
 protected:
  Layouts() {
    const std::string program = R"(#include <stdio.h>
__asm__(".text\n.skip " UNUSED);
void hot(void) {}
extern char __executable_start[];
int main(void) {
  long place = ((char*)hot - __executable_start) % 1024;
  printf("value %d at %ld\n", COST + (place == BAD ? 30 : 0), place);
}
)";
    const std::string build =
        R"sh(cc -DCOST=$(cat cost) -DUNUSED=\"$(cat unused)\" -DBAD=$(cat bad) -o )sh";
    vm::write_file(home() / "main.c", program);
    const vm::Output place = vm::run(
        {.arguments = {"sh", "-c",
                       "echo 0 >cost; echo 200 >unused; echo 0 >bad; " + build + "p main.c && ./p"},
         .folder = home()});
    make_history(5, {{0,
                      {{"main.c", program},
                       {"unused", "8"},
                       {"bad", place.out.substr(place.out.rfind(' ') + 1)}}},
                     {2, {{"unused", "200"}}},
                     {4, {{"cost", "200"}}}});
    config.build_command = build + "\"$CULPRIT_OUT/program\" main.c";
    config.workload_command = "\"$CULPRIT_OUT/program\"";
  }
};

TEST_F(Layouts, AStepThatIsOnlyLayoutIsCalledSoAndARealOneIsNot) {
  ASSERT_THAT(culprits_in(search()), ::testing::ElementsAre(commits[4], commits[2]));
  EXPECT_EQ(culprit({"verify", "2", "--layout", "--max-runs", "8"}).exit.code, 3);
  const vm::Output output = culprit({"verify", "all", "--layout"});
  ASSERT_EQ(output.exit.code, 0) << output.err;
  EXPECT_THAT(output.out, HasSubstr("is not luck of layout: it shows in 5 of 5"));
  EXPECT_THAT(output.out, HasSubstr("depends on the layout"));
  const auto steps = report()["steps"];
  EXPECT_EQ(steps[0]["layouts"]["verdict"], "survives");
  EXPECT_EQ(steps[1]["layouts"]["verdict"], "layout");
}

TEST_F(Layouts, ABuildThatCompilesNothingGetsNoVerdict) {
  config.build_command = Config().build_command;
  config.workload_command = Config().workload_command;
  search();
  EXPECT_THAT(culprit({"verify", "--layout"}).out, HasSubstr("No other layout could be tested"));
  EXPECT_EQ(report()["steps"][0]["layouts"]["verdict"], "unknown");
}

}  // namespace
}  // namespace culprit::e2e
