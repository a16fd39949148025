#include <gmock/gmock.h>

#include <random>

#include "model/errors.h"
#include "proof/explain/profilers.h"
#include "proof/explain/symbols.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::proof {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

TEST(RegisterDump, CountsEachCpuOfAnyArchitecture) {
  vm::CpuSamples samples;
  vm::add_register_dump(
      "\r\nCPU#0\r\nR14=0000000000000001 R15=0000000000000002\r\n"
      "RIP=ffffffff81000010 RFL=00000246 [---Z-P-] CPL=0 II=0 A20=1 SMM=0 HLT=0\r\n"
      "\r\nCPU#1\r\nRIP=ffffffff81000020 RFL=00000246 [---Z-P-] CPL=0 II=0 A20=1 SMM=0 HLT=1\r\n",
      samples);
  vm::add_register_dump("\r\nCPU#0\r\n PC=ffff800008010000 X00=0000000000000000\r\n", samples);
  vm::add_register_dump("\r\nCPU#0\r\n V      =   0\r\n pc       0000000000001000\r\n", samples);
  EXPECT_THAT(samples.running, ElementsAre(Pair(0x1000U, 1U), Pair(0xffff800008010000U, 1U),
                                           Pair(0xffffffff81000010U, 1U)));
  EXPECT_EQ(samples.halted, 1U);
}

TEST(Symbols, NameTheFunctionAndFileOfAnAddress) {
  const Symbols symbols(
      "0000000000000000 D per_cpu_start\nffffffff81000000 T start\nffffffff81000000 T _text\n"
      "ffffffff81000100 T in_b\nffffffff81000200 t helper.isra.0\n                 U missing\n"
      "ffffffff81000300 t helper.cold\r\nffffffff81000400 T _etext\nffffffff82000000 D data\n",
      "start a.c\nhelper a.c\nin_b my dir/b.c\nhelper.isra.0 my dir/b.c\n");
  Profile profile;
  symbols.resolve({.running = {{0x401000, 1},
                               {0xffffffff81000000, 2},
                               {0xffffffff810002ff, 3},
                               {0xffffffff81000300, 4},
                               {0xffffffff81000400, 5},
                               {0xffffffffc0000000, 6}},
                   .halted = 9},
                  profile);
  EXPECT_EQ(profile.functions[user_space_entry].samples, 1U);
  EXPECT_EQ(profile.functions["start"].samples, 2U);
  EXPECT_EQ(profile.functions["helper"].samples, 7U);
  EXPECT_EQ(profile.functions["helper"].file, "my dir/b.c");
  EXPECT_EQ(profile.functions[unknown_code_entry].samples, 11U);
  EXPECT_EQ(profile.functions[idle_entry].samples, 9U);
}

/// About 10,000 samples, half in user space, times `pace`; `extra` more fall into "f30".
Profile drawn_profile(std::mt19937& random, double pace, double extra) {
  Profile profile;
  const auto add = [&](const std::string& name, double mean) {
    profile.add(name, name + ".c", std::poisson_distribution<std::size_t>(pace * mean)(random));
  };
  add(user_space_entry, 5000);
  for (int i = 1; i <= 100; ++i) {
    add("f" + std::to_string(i), 1000.0 / i + (i == 30 ? extra : 0));
  }
  return profile;
}

TEST(Profiles, ASlowerHostDoesNotHideTheFunctionThatGained) {
  std::mt19937 random(1);
  int innocents = 0;
  for (int round = 0; round < 50; ++round) {
    const Profile parent = drawn_profile(random, 1, 0);
    const auto gains = compare_profiles(parent, drawn_profile(random, 1.3, 200), {"f30.c"}, true);
    ASSERT_EQ(gains.at(0).name, "f30");
    EXPECT_TRUE(gains[0].touched);
    EXPECT_NEAR(gains[0].after - gains[0].before, 0.02, 0.006);
    innocents += gains.size() > 1 && gains[1].after - gains[1].before >= gains[1].margin ? 1 : 0;
  }
  EXPECT_LT(innocents, 10);
}

TEST(Profiles, AnImprovementListsWhatLostTime) {
  std::mt19937 random(1);
  const Profile parent = drawn_profile(random, 1, 500);
  const auto losses = compare_profiles(parent, drawn_profile(random, 1, 0), {}, false);
  EXPECT_EQ(losses.at(0).name, "f30");
  EXPECT_FALSE(losses[0].touched);
}

TEST(Profiles, ALoneFunctionIsNotScaledAway) {
  const auto gains = compare_profiles({{{"main", {1000}}}}, {{{"main", {2000}}}}, {}, true);
  EXPECT_EQ(gains.at(0).after, 2);
}

TEST(GuestProfile, FindsWhereARealKernelSpendsItsTime) {
  const vm::TemporaryFolder folder;
  const std::string fetched = vm::run({.arguments = {FETCH_KERNEL}}).out;
  ASSERT_FALSE(fetched.empty());
  run::RunRequest request{.settings = {.file = folder.path() / "culprit.toml",
                                  .machine = {{.accel = config::Accel::Tcg}}},
                     .artifact = folder.path() / "artifact",
                     .cache = folder.path() / "cache",
                     .log = folder.path() / "log"};
  std::filesystem::create_directory(request.artifact);
  std::filesystem::copy(fetched.substr(0, fetched.size() - 1) + "/kernel", request.artifact);
  Profile profile;
  EXPECT_THROW(profile_run(request, profile), model::InputError) << "it has no symbols yet";

  // The package has no System.map, so the kernel is asked for the symbols that matter here.
  run::RunRequest asking = request;
  asking.settings.machine.kernel_args = "nokaslr";
  asking.workload.command = "grep -F -A1 -e ' _stext' -e chacha /proc/kallsyms";
  std::filesystem::create_directory(asking.scratch = folder.path() / "first");
  vm::write_file(request.artifact / "symbols", run_once(asking).out);

  request.workload.command = "dd if=/dev/urandom of=/dev/null bs=1M count=40";
  std::filesystem::create_directory(request.scratch = folder.path() / "second");
  profile_run(request, profile);
  const auto hottest = std::ranges::max_element(
      profile.functions, {}, [](const auto& function) { return function.second.samples; });
  ASSERT_NE(hottest, profile.functions.end());
  EXPECT_THAT(hottest->first, ::testing::HasSubstr("chacha"));
}

}  // namespace
}  // namespace culprit::proof
