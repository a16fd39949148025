#include <fmt/format.h>

#include <cstring>

#include "machine/qemu/symbols.h"
#include "machine_fixture.h"
#include "vm/host/process.h"
#include "vm/local/instruction_tool.h"
#include "vm/qemu/instruction_counter.h"

namespace culprit::machine {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// spin() runs two instructions a round. Two processes call it, and take turns on one CPU.
constexpr auto spinning_program = R"(#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
void spin(long rounds) { __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds)); }
void in_child(long rounds) { for (int i = 0; i < 100; ++i) spin(rounds / 100); }
void in_parent(long rounds) { for (int i = 0; i < 300; ++i) spin(rounds / 100); }
int main(int count, char** words) {
  if (fork() == 0) { in_child(atol(words[1])); return 0; }
  in_parent(atol(words[1]));
  return wait(0) < 0;
}
)";

class Counting : public MachineFixture {
 protected:
  Counting() {
    const vm::Output built =
        vm::run({.arguments = {"cc", "-x", "c", "-o", folder / "spinner", "-"}},
                {.input = spinning_program});
    EXPECT_TRUE(built.exit.ok()) << built.err;
    workload.files = {{folder / "spinner", "spinner"}};
  }

  double count_of(const std::string& name, int rounds) {
    workload.command = fmt::format("./spinner {}", rounds);
    workload.counts_instructions = true;
    const model::RunResult result = run();
    const std::string label = fmt::format("culprit-count {}: ", name);
    EXPECT_THAT(result.err, HasSubstr(label)) << outcome_of(result);
    return std::stod(result.err.substr(result.err.find(label) + label.size()));
  }

  CallTree counted() {
    const vm::TemporaryFolder scratch(folder);
    request.scratch = scratch.path();
    CallTree calls;
    EXPECT_EQ(outcome_of(tested()->count(request, calls)), "completed");
    return calls;
  }
};

/// By the chain of calls, nearest first.
std::map<std::string, double> instructions_in(const CallTree& tree, const std::string& function) {
  std::map<std::string, double> found;
  for (const CallTree::Call& call : tree.calls) {
    if (tree.functions[call.function].name == function) {
      std::string chain;
      for (auto caller = call.caller; caller; caller = tree.calls[*caller].caller) {
        chain += tree.functions[tree.calls[*caller].function].name + " ";
      }
      found[chain.substr(0, chain.find("main") + 4)] += static_cast<double>(call.instructions);
    }
  }
  return found;
}

TEST_F(Counting, AGuestsFunctionsAreCountedUnderTheirCallersAndRepeatExactly) {
  std::filesystem::copy(packaged_kernel() / "kernel", request.artifact);
  vm::write_file(request.artifact / "symbols",
                 "ffffffff81000000 T kernel\nffffffff8f000000 T _etext\n");
  workload.command = "./spinner 5000000";
  const CallTree first = counted();
  const auto spins = instructions_in(first, "spin");
  EXPECT_NEAR(spins.at("in_child main"), 10e6, 0.1e6);
  EXPECT_NEAR(spins.at("in_parent main"), 30e6, 0.3e6);
  EXPECT_GT(first.total(kernel_entry), 0U);
  EXPECT_GT(first.total(interrupt_entry), 100'000U) << "over a hundred ticks";
  EXPECT_EQ(counted().total(), first.total());
}

TEST_F(Counting, AGuestsMetricsHoldNoTimerTicks) {
  std::filesystem::copy(packaged_kernel() / "kernel", request.artifact);
  machine.clock = config::Clock::Instructions;
  // 320 million more, which take five seconds of ticks with thousands of instructions each.
  const double few = count_of("instructions", 10'000'000);
  EXPECT_NEAR(count_of("instructions", 50'000'000) - few, 320e6, 1e6);
}

TEST_F(Counting, TheHostCountsAProgramWithItsChildren) {
  machine.kind = config::MachineKind::Host;
  ASSERT_TRUE(vm::instruction_tool()) << "install valgrind";
  const double few = count_of("user_instructions", 1'000'000);
  EXPECT_NEAR(count_of("user_instructions", 2'000'000) - few, 8e6, 0.01e6);
}

TEST_F(Counting, EachRunBringsTheGrowthOfTheKernelsCounters) {
  std::filesystem::copy(packaged_kernel() / "kernel", request.artifact);
  workload.command = "for i in $(seq 50); do ./spinner 100; done";
  const auto counters = run().counters;
  EXPECT_NEAR(counters.at("processes"), 105, 5);
  EXPECT_GT(counters.at("pgfault"), 1000);
  EXPECT_GT(counters.at("minor_faults"), 1000);
  EXPECT_FALSE(counters.contains("nr_free_pages"));
}

TEST(PerfCounts, AddUpTheKindsOfCoreAndLeaveOutWhatWasNotCounted) {
  const vm::InstructionTotals totals = vm::parse_perf_counts(
      "# started\n\n12,,cpu_core/instructions:u/,5,100.00,,\n30,,cpu_atom/instructions/u,5,9,,\n"
      "<not supported>,,instructions:k,0,100.00,,\n");
  EXPECT_EQ(totals.user, 42U);
  EXPECT_EQ(totals.kernel, std::nullopt);
}

TEST(CountsFile, IsRefusedIfCutShortOrOutOfOrder) {
  const auto parsed = [](const std::vector<std::uint64_t>& numbers) {
    std::string bytes(numbers.size() * sizeof numbers[0], '\0');
    std::memcpy(bytes.data(), numbers.data(), bytes.size());
    return vm::parse_counts(bytes);
  };
  std::vector<std::uint64_t> file{1, 4, 1, 0, 9, 0, 0, 0, 0, 1, 0, 1, 2, 0, 2, 1, 0, 1, 3, 0, 77};
  EXPECT_EQ(parsed(file).value().total(vm::BlockCounts::Root::Kernel), 77U);
  EXPECT_FALSE(parsed({file.begin(), file.end() - 3}));
  file[15] = 3;
  EXPECT_FALSE(parsed(file));
}

TEST(Symbols, OfAModuleComeFromTheRunningKernel) {
  Symbols symbols("ffffffff81000000 T start\nffffffff81000400 T _etext\n", "");
  symbols.add_modules("ffffffffc0001000 t ext4_read.part.0\t[ext4]\n");
  const Function function = symbols.function_at(0xffffffffc0001020, {});
  EXPECT_THAT((std::vector{function.name, function.file}), ElementsAre("ext4_read", "[ext4]"));
}

TEST(Symbols, SayWhereA32BitKernelStarts) {
  const Symbols symbols("0010000c T _start\n80100040 T main\n80108000 D data\n", "");
  EXPECT_EQ(symbols.kernel_start(), 0x80000000U);
  EXPECT_EQ(symbols.function_at(0x200000, {}).name, user_space_entry);
  EXPECT_EQ(symbols.function_at(0x80100050, {}).name, "main");
}

}  // namespace
}  // namespace culprit::machine
