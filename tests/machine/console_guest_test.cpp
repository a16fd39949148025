#include <fmt/format.h>
#include <sched.h>

#include "machine_fixture.h"
#include "vm/host/process.h"

namespace culprit::machine {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class ConsoleGuest : public MachineFixture {
 protected:
  ConsoleGuest() {
    machine.os = vm::Os::Other;
    machine.disk_model = "ide";
    workload.console = vm::Console{.ready = R"(^\$ $)"};
    workload.command = "work";
    vm::write_file(request.artifact / "disk2.img", "from the second disk\r\n");
    std::filesystem::resize_file(request.artifact / "disk2.img", vm::mebibyte);
  }

  void assemble(unsigned work, const char* resets = "-URESETS") const {
    const vm::Output output =
        vm::run({.arguments = {"cc", fmt::format("-DWORK={}", work), resets, "-nostdlib", "-static",
                               "-Wl,-Ttext=0x7c00,--oformat=binary", "-o",
                               request.artifact / "disk.img", TINY_GUEST}});
    ASSERT_TRUE(output.exit.ok()) << output.err;
  }

  static double interval(const model::RunResult& result, const std::string& name) {
    return std::stod(result.err.substr(result.err.find(name + ": ") + name.size() + 1));
  }
};

TEST_F(ConsoleGuest, IsTypedAtAndTimedByItsInstructions) {
  // Two instructions a round, of 16 ns each.
  assemble(250'000'000);
  machine.clock = config::Clock::Instructions;
  workload.console->until = "^done";
  workload.intervals = {{"boot", {}}, {"count", {"second disk", "done"}}, {"lost", {"never"}}};
  const auto result = run();

  ASSERT_EQ(outcome_of(result), "completed") << log();
  EXPECT_EQ(result.out, "from the second disk\ndone\n");
  EXPECT_GE(interval(result, "real"), 8);
  EXPECT_NEAR(interval(result, "count"), 8, 1);
  EXPECT_GT(interval(result, "boot"), 0);
  EXPECT_THAT(result.warnings, ::testing::ElementsAre(HasSubstr("`from` of the interval lost")));
}

TEST_F(ConsoleGuest, MayEndItselfRightAfterItsLastLineButNotBefore) {
  assemble(1'000'000, "-DRESETS");
  machine.clock = config::Clock::Instructions;
  workload.console->until = "^done";
  const auto result = run();
  ASSERT_EQ(outcome_of(result), "completed") << log();
  EXPECT_GE(interval(result, "real"), 0.032);

  workload.console->until = "^later";
  EXPECT_THAT(outcome_of(run()), StartsWith("panic: the guest reset or powered off during"));
}

TEST_F(ConsoleGuest, APatternThatNeverComesIsATimeoutWithTheConsolesLastWords) {
  assemble(1);
  workload.console->until = "finished";
  workload.timeout = std::chrono::seconds(2);
  EXPECT_THAT(outcome_of(run()),
              StartsWith("timeout: the workload's command did not end within 2 s:\ntiny guest"));
}

TEST_F(ConsoleGuest, EachOfItsCpusIsPinnedToOneOfTheHosts) {
  cpu_set_t allowed;
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  for (unsigned cpu = 0; cpu < CPU_SETSIZE && machine.pin.size() < 2; ++cpu) {
    machine.pin.insert(machine.pin.end(), CPU_ISSET(cpu, &allowed) ? 1 : 0, cpu);
  }
  if (machine.pin.size() < 2) {
    GTEST_SKIP() << "this needs two CPUs";
  }
  assemble(1);
  machine.cpus = 2;
  machine.qemu_args = {"-name", "debug-threads=on", "-pidfile", "pid"};
  workload.console->until = "never";
  vm::Command look = vm::shell(R"sh(until grep -qs please-work console.log; do sleep 0.02; done
      for thread in $(grep -l ^CPU /proc/$(cat pid)/task/*/comm); do
        echo $(cat $thread) $(grep Cpus_allowed_list ${thread%comm}status)
      done | sort >masks; kill $(cat pid))sh");
  look.folder = folder;
  workload.command = "please-work";
  const vm::Process onlooker(look);
  run();
  const std::string masks = vm::read_file(folder / "masks");
  EXPECT_EQ(masks, fmt::format("CPU 0/TCG Cpus_allowed_list: {}\nCPU 1/TCG Cpus_allowed_list: {}\n",
                               machine.pin[0], machine.pin[1]));
}

TEST_F(ConsoleGuest, NamesItsOwnPanicText) {
  assemble(1);
  workload.console->until = "finished";
  workload.console->panic = "second disk";
  EXPECT_THAT(outcome_of(run()),
              ::testing::AllOf(StartsWith("panic: "), HasSubstr("from the second disk")));
}

}  // namespace
}  // namespace culprit::machine
