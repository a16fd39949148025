#include <fmt/format.h>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ThroughQemu = Project;

TEST_F(ThroughQemu, ASearchBuildsAndBootsEachGuestAndNamesTheCommit) {
  make_history(7, {{5, {{"cost", "200\n"}}}});
  config.build_command = fmt::format(
      R"(cc -DWORK=$(cat cost)00000 -nostdlib -static -Wl,-Ttext=0x7c00,--oformat=binary )"
      R"(-o "$CULPRIT_OUT/disk.img" {})",
      vm::shell_quote(CULPRIT_SOURCE_DIR "/tests/machine/tiny_guest.S"));
  config.machine = "os = 'other'\nclock = 'instructions'\ndisk_model = 'ide'\nmemory = '32M'";
  config.workload_command = "work";
  config.workload = R"(console = { ready = '^\$ $', until = '^done' })";
  config.metrics = "[[metric]]\nname = 'real'\nthreshold = '30%'";

  EXPECT_THAT(culprits_in(search()), ::testing::ElementsAre(commits[5]));
}

TEST_F(ThroughQemu, ALinuxKernelRunsWhatTheBuildMadeAndItsBootIsTimed) {
  make_history(1, {{1, {{"cost", "200\n"}}}});
  const vm::Output kernel = vm::run({.arguments = {CULPRIT_SOURCE_DIR "/tests/fetch-kernel"}});
  ASSERT_TRUE(kernel.exit.ok()) << kernel.err;
  config.build_command = fmt::format(
      R"(cp {}/kernel "$CULPRIT_OUT" && echo cost | busybox cpio -o -H newc >"$CULPRIT_OUT/initrd")",
      vm::shell_quote(kernel.out.substr(0, kernel.out.size() - 1)));
  config.machine = "accel = 'tcg'\nmemory = '256M'";
  config.workload_command = "echo value $(cat /cost)";
  config.metrics += "\n[[metric]]\nname = 'boot'\nbisect = false";
  const vm::Output run = culprit({"run", "old..new", "--max-runs", "2"});

  EXPECT_EQ(sql("SELECT sum(value) FROM measurements WHERE metric = 'value'"), 300) << run.err;
  EXPECT_EQ(sql("SELECT count(*) FROM measurements WHERE metric = 'boot' AND value > 0.1"), 2);
  EXPECT_EQ(report()["cost"]["runs"], 2);
}

}  // namespace
}  // namespace culprit::e2e
