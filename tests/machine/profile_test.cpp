#include <algorithm>

#include "machine/qemu/symbols.h"
#include "machine_fixture.h"
#include "model/errors.h"

namespace culprit::machine {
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

using GuestProfile = MachineFixture;

TEST_F(GuestProfile, FindsWhereARealKernelSpendsItsTimeWhereverItLies) {
  std::filesystem::copy(packaged_kernel() / "kernel", request.artifact);
  const auto hottest = [&] {
    Profile profile;
    workload.command = "dd if=/dev/urandom of=/dev/null bs=1M count=40";
    const vm::TemporaryFolder scratch(folder);
    request.scratch = scratch.path();
    EXPECT_EQ(outcome_of(tested()->profile(request, profile)), "completed");
    const auto most = std::ranges::max_element(
        profile.functions, {}, [](const auto& function) { return function.second.samples; });
    return most == profile.functions.end() ? "" : most->first;
  };
  EXPECT_THAT(hottest(), ::testing::HasSubstr("chacha")) << "by the kernel's own list of symbols";

  // The package has no System.map, so the kernel is asked for the symbols that matter here. It has
  // moved itself, as one that its own loader starts does, and so lies elsewhere in the next boot.
  workload.command = "grep -F -A1 -e ' _stext' -e chacha /proc/kallsyms";
  vm::write_file(request.artifact / "symbols", run().out);
  EXPECT_THAT(hottest(), ::testing::HasSubstr("chacha"));
}

}  // namespace
}  // namespace culprit::machine
