#include "workloads/presets.h"

#include <gmock/gmock.h>

#include "preset_fixture.h"
#include "vm/host/process.h"

namespace culprit::workloads {
namespace {

using ::testing::Each;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::SizeIs;

using Presets = PresetFixture;

TEST_F(Presets, SyscallsCountsEveryLoopInPinnedProcesses) {
  choose("preset = 'syscalls'\noptions = { duration = '20ms', processes = 3, pin = true }");
  const auto rates = figures();
  EXPECT_THAT(rates, SizeIs(7));
  EXPECT_THAT(rates, Each(Pair(::testing::_, Gt(0))));
}

TEST_F(Presets, SyscallsFailsWhenALoopDoes) {
  choose("preset = 'syscalls'\noptions = { duration = '1ms', large_block = '500000T' }");
  EXPECT_THAT(outcome(), HasSubstr("cannot allocate"));
}

TEST_F(Presets, Iperf3FailsWithItsOwnMessage) {
  choose("preset = 'iperf3'\noptions = { streams = 100000, port = " + unused_port() + " }");
  EXPECT_THAT(outcome(), HasSubstr("parallel streams"));
}

TEST_F(Presets, CompileFailsWithoutTheCompilerThatWasNamed) {
  choose("preset = 'compile'\noptions = { files = 2, functions = 2 }");
  EXPECT_THAT(figures(), SizeIs(3));
  choose("preset = 'compile'\noptions = { files = 2, compiler = 'no-such-cc' }");
  EXPECT_THAT(outcome(), HasSubstr("no-such-cc"));
}

TEST_F(Presets, DownloadKeepsToItsRate) {
  choose("preset = 'download'\noptions = { size = '512K', rate = '8 Mbit/s', digest_size = '1M' }");
  auto read = figures();
  const double seconds = culprit::machine::times_of(result).real;
  EXPECT_GT(seconds, 0.5);
  EXPECT_GT(read["throughput"], 512 * 1024 * 8 / 1e6 / seconds);
  EXPECT_GT(read["digest"], 0);
  EXPECT_LE(read["%sys"] + read["%interrupt"] + read["%idle"], 100.1);
}

vm::Output shares_between(const std::string& counters) {
  return vm::run({.arguments = {"awk", files_of_preset("download").at("shares.awk")}},
                 {.input = counters});
}

TEST(DownloadShares, ComeFromEachSystemsCounters) {
  for (const char* counters : {"cpu  5 5 5 5 5 5 5 5 0 0\ncpu  15 5 145 605 115 45 105 99 0 0\n",
                               "5 5 5 5 5\n15 5 145 145 715\n",
                               "user = 5, nice = 5, sys = 5, intr = 5, idle = 5\n"
                               "user = 10, nice = 10, sys = 145, intr = 145, idle = 715\n"}) {
    const vm::Output output = shares_between(counters);
    EXPECT_EQ(output.out, "sys: 14.00 %\ninterrupt: 14.00 %\nidle: 71.00 %\n") << counters;
    EXPECT_EQ(output.err, "");
  }
}

TEST(DownloadShares, WarnOfAMachineThatIsTooIdle) {
  for (const char* counters : {"0 0 0 0 0\n0 0 30 10 960\n", "0 0 0 0 0\n0 0 5 5 10\n"}) {
    EXPECT_THAT(shares_between(counters).err,
                ::testing::StartsWith("culprit-warning: the machine is too idle"));
  }
  EXPECT_FALSE(shares_between("1 1 1 1 1\n1 1 1 1 1\n").exit.ok());
}

TEST_F(Presets, ReleaseBuildStartsFromNothingEachTime) {
  vm::write_file(folder / "src/Makefile", "program:\n\techo built >> \"$$COUNT\" && touch $@\n");
  choose(
      "preset = 'release-build'\nwarmups = 1\noptions = { source = 'src', product = 'program' }");
  workload.env["COUNT"] = folder / "count";
  EXPECT_EQ(outcome(), "completed");
  EXPECT_EQ(vm::read_file(folder / "count"), "built\nbuilt\n");
  EXPECT_FALSE(std::filesystem::exists(folder / "src/program"));
}

TEST_F(Presets, ReleaseBuildKnowsFreeBsdAndLinuxTrees) {
  vm::write_file(folder / "bsd/Makefile.inc1", "");
  vm::write_file(folder / "bsd/Makefile",
                 "buildworld buildkernel:\n\ttouch \"$$MAKEOBJDIRPREFIX/$@\"\n");
  choose("preset = 'release-build'\noptions = { source = 'bsd', product = 'buildkernel' }");
  EXPECT_EQ(outcome(), "completed");

  vm::write_file(folder / "linux/Kbuild", "");
  vm::write_file(folder / "linux/Kconfig", "");
  vm::write_file(
      folder / "linux/Makefile",
      "all:\n\tcp \"$(O)/defconfig\" \"$(O)/vmlinux\"\ndefconfig:\n\ttouch \"$(O)/$@\"\n");
  choose("preset = 'release-build'\noptions = { source = 'linux', product = 'vmlinux' }");
  EXPECT_EQ(outcome(), "completed");
}

TEST_F(Presets, ReleaseBuildNeverTakesABrokenBuildForAFastOne) {
  std::filesystem::create_directories(folder / "src");
  for (const auto& [options, words] : std::map<std::string, std::string>{
           {"source = 'none'", "there is no folder none"},
           {"source = 'src'", "set the command option"},
           {"source = 'src', command = 'echo lost a header; false'", "lost a header"},
           {"source = 'src', command = 'true'", "made no new file"},
           {"source = 'src', command = 'true', jobs = 'many'", "the jobs option"},
           {"source = 'src', command = 'touch a', product = 'b'", "did not make b"}}) {
    choose("preset = 'release-build'\noptions = { " + options + " }");
    EXPECT_THAT(outcome(), HasSubstr(words));
  }
}

class Benchmarks : public PresetFixture, public ::testing::WithParamInterface<const char*> {};

TEST_P(Benchmarks, GiveEachOfTheirMetrics) {
  choose(GetParam());
  EXPECT_GT(figures()[workload.metrics.at(0).judged.name], 0);
}

INSTANTIATE_TEST_SUITE_P(
    AsTheyReallyPrint, Benchmarks,
    ::testing::Values(
        "preset = 'stress-ng'\noptions = { seconds = 1, stressor = 'get', workers = '50%' }",
        "preset = 'fio'\noptions = { seconds = 1, size = '1M', pattern = 'randrw', direct = false "
        "}",
        "preset = 'hackbench'\noptions = { loops = 50, mode = 'Threads', channel = 'pipe' }",
        "preset = 'sysbench'\noptions = { test = 'mutex', threads = 2 }",
        "preset = 'perf-bench'\noptions = { loops = 500 }",
        "preset = 'perf-bench'\noptions = { benchmark = 'sched messaging', loops = 50 }",
        "preset = 'perf-bench'\noptions = { benchmark = 'futex hash', seconds = 1 }",
        "preset = 'perf-bench'\noptions = { benchmark = 'futex wake' }",
        "preset = 'perf-bench'\noptions = { benchmark = 'mem memset' }",
        "preset = 'pgbench'\noptions = { seconds = 1, script = 'select-only' }"),
    [](const auto& each) { return std::to_string(each.index); });

TEST_F(Presets, ABenchmarkThatDidNothingIsNoFastOne) {
  choose("preset = 'stress-ng'\noptions = { stressor = 'no-such' }");
  EXPECT_THAT(outcome(), HasSubstr("no-such"));
  choose("preset = 'sysbench'\noptions = { test = 'memory', arguments = '--memory-oper=bad' }");
  EXPECT_THAT(outcome(), HasSubstr("memory-oper"));
  choose("preset = 'fio'\noptions = { engine = 'no-such' }");
  EXPECT_THAT(outcome(), HasSubstr("no-such"));
}

}  // namespace
}  // namespace culprit::workloads
