#include <fmt/format.h>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

/// The demo on a stand-in for the kernel: a "build" counts the planted loops, so no compiler runs.
class Demo : public Project {
 protected:
  Demo() {
    for (const auto& [file, caller] :
         Files{{"mm/page_alloc.c", "inline void post_alloc_hook(void)"},
               {"fs/exec.c", "static int bprm_execve(void)"},
               {"kernel/entry/common.c", "static void syscall_exit_to_user_mode_prepare(void)"}}) {
      add_source(file,
                 fmt::format("int a;\n\n/* Comment. */\n{}\n{{\n\tint b;\n\n\tc();\n}}\n", caller));
    }
    for (const char* file : {"kernel/range.c", "lib/sort.c", "fs/ext4/dir.c", "sound/core/pcm.c",
                             "sound/core/Kconfig", "drivers/a/b/c/d/Makefile"}) {
      add_source(file, "\n");
    }
  }

  void add_source(const std::string& file, const std::string& text) const {
    vm::write_file(home() / "linux-6.1" / file, text);
  }

  /// With a config that searches for loops whose names match `counted`.
  vm::Output run_demo(const std::string& counted = ".*", Words options = {}) const {
    vm::run({.arguments = {"tar", "cf", "linux.tar", "linux-6.1"}, .folder = home()});
    vm::write_file(home() / "culprit-demo/culprit.toml", fmt::format(R"(# Written by `culprit demo`.
[source]
repo = "linux.git"
[build]
command = '''! grep -q RANGE_MAX kernel/range.c &&
  cat mm/*.c fs/*.c kernel/entry/*.c | sed -n '/define {}_STEPS/p' | wc -l > "$CULPRIT_OUT/loops"'''
[machine]
kind = "host"
[workload]
command = 'echo cost $((5 + $(cat "$CULPRIT_OUT/loops")))'
[[metric]]
name = "cost"
regex = 'cost (\d+)'
)",
                                                                     counted));
    options.insert(options.begin(), {"demo", "--source", "linux.tar"});
    return culprit(options);
  }

  std::string git(Words arguments) const {
    arguments.insert(arguments.begin(), "git");
    return vm::run({.arguments = arguments, .folder = home() / "culprit-demo/linux.git"}).out;
  }
};

TEST_F(Demo, GoesOnWhereItStoppedAndNamesWhatItPlanted) {
  EXPECT_EQ(run_demo(".*", {"--max-runs", "2"}).exit.code, 3);
  const vm::Output output = run_demo();
  EXPECT_EQ(output.exit.code, 0) << output.err;
  EXPECT_THAT(output.err, ::testing::Not(::testing::HasSubstr("importing")));
  EXPECT_THAT(output.out, ::testing::HasSubstr("removes measure_kernel_text()"));
  EXPECT_THAT(output.out, ::testing::HasSubstr("named exactly the planted commits"));
  EXPECT_THAT(git({"show", "new:mm/page_alloc.c"}),
              ::testing::EndsWith("}\n\n/* Comment. */\ninline void post_alloc_hook(void)\n{\n"
                                  "\tint b;\n\n\twipe_new_page(page);\n\n\tc();\n}\n"));
  EXPECT_EQ(git({"ls-tree", "-r", "--name-only", "old", "drivers", "sound"}),
            "drivers/a/b/c/d/Makefile\nsound/core/Kconfig\n");
  EXPECT_THAT(run_demo(".*", {"--full", "culprit-demo"}).err,
              ::testing::HasSubstr("holds a demo of 100 commits"));
}

TEST_F(Demo, OwnsUpToAMiss) {
  const vm::Output output = run_demo("WIPE.*");
  EXPECT_EQ(output.exit.code, 1);
  EXPECT_THAT(output.out, ::testing::ContainsRegex("MISSED +[0-9a-f]+ +adds flush_branch_history"));
}

TEST_F(Demo, RefusesAKernelThatItCannotEditAndAFolderInUse) {
  add_source("fs/exec.c", "");
  const vm::Output output = run_demo();
  EXPECT_EQ(output.exit.code, 2);
  EXPECT_THAT(output.err, ::testing::HasSubstr("has no \"static int bprm_execve(\" in fs/exec.c"));
  EXPECT_FALSE(std::filesystem::exists(home() / "culprit-demo/linux.git"));
  EXPECT_THAT(culprit({"demo", "."}).err, ::testing::HasSubstr("something other than a demo"));
}

}  // namespace
}  // namespace culprit::e2e
