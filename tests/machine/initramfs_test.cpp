#include <chrono>

#include "machine_fixture.h"
#include "model/errors.h"

namespace culprit::machine {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// A boot takes seconds, so each of these tests asks a lot of one.
class RealKernel : public MachineFixture {
 protected:
  RealKernel() { request.artifact = packaged_kernel(); }
};

TEST_F(RealKernel, RunsEveryStageWithTheNamedFilesAndPrograms) {
  vm::write_file(folder / "source/hello.c", "int puts(const char*); int main() { puts(WORD); }");
  vm::write_file(folder / "data", "absolute\n");
  workload.files = {{folder / "source", "src"}, {folder / "data", "/opt/data"}};
  workload.programs = {"sed"};
  workload.env = {{"GREETING", "it's $HOME"}};
  workload.preset_files = {{"part/name", "preset\n"}};
  workload.prepare = R"(cc -DWORD='"prepared"' -o "$CULPRIT_PREPARED/hello" src/hello.c)";
  workload.setup = "echo setup >stages; nc -ll -p 99 -e echo daemon &";
  workload.warmups = 2;
  workload.command = R"sh(
    echo command >>stages
    until nc 127.0.0.1 99 2>/dev/null; do sleep 0.1; done
    cat stages /opt/data "$CULPRIT_PRESET/part/name"
    "$CULPRIT_PREPARED/hello"
    sed --version | grep -o 'GNU sed)'
    echo "$GREETING, ${CULPRIT_COMMIT:-no commit}, $(ls /sys/class/net)"
    echo '<0>noise from the kernel' >/dev/kmsg
    printf '@culprit:99:results:0@\0\377\r\n' >&2)sh";
  workload.check = R"(grep -q prepared "$CULPRIT_STDOUT" && echo 'culprit-warning: too idle' >&2)";
  const auto result = run();

  ASSERT_EQ(outcome_of(result), "completed") << log();
  EXPECT_EQ(result.out,
            "daemon\nsetup\ncommand\ncommand\ncommand\nabsolute\npreset\nprepared\nGNU sed)\n"
            "it's $HOME, no commit, lo\n");
  EXPECT_EQ(result.err, std::string("@culprit:99:results:0@\0\377\r\n", 26));
  EXPECT_THAT(result.warnings, ElementsAre("too idle"));
  EXPECT_GT(times_of(result).user + times_of(result).sys, 0);
  EXPECT_LT(times_of(result).real, result.seconds);
  EXPECT_THAT(log(), AllOf(HasSubstr("noise from the kernel"), Not(HasSubstr("prepared"))));
}

TEST_F(RealKernel, TheInstructionClockRepeatsToTheLastDigit) {
  machine.clock = config::Clock::Instructions;
  workload.command = "for i in 1 2 3 4 5; do head -c 99999 /dev/urandom | md5sum; done; sleep 20";
  const auto first = run();
  const auto second = run();

  ASSERT_EQ(outcome_of(first), "completed") << log();
  EXPECT_GT(times_of(first).real, 20);
  EXPECT_EQ(times_of(first).real, times_of(second).real);
  EXPECT_EQ(times_of(first).user, times_of(second).user);
  EXPECT_EQ(times_of(first).sys, times_of(second).sys);
  EXPECT_EQ(first.out, second.out);
}

TEST_F(RealKernel, OnTheInstructionClockEveryProcessHasTheSameAddresses) {
  machine.clock = config::Clock::Instructions;
  workload.command = "for i in 1 2 3; do grep stack /proc/self/maps; done | sort -u | wc -l";
  EXPECT_EQ(run().out, "1\n") << log();
}

TEST_F(RealKernel, APanicIsNamedAndItsTraceKept) {
  workload.command = "echo c >/proc/sysrq-trigger";
  EXPECT_EQ(outcome_of(run()),
            "panic: the kernel panicked during the workload's command: Kernel panic - not syncing: "
            "sysrq triggered crash");
  EXPECT_THAT(log(), HasSubstr("Call Trace"));
}

TEST_F(RealKernel, AHangIsATimeout) {
  // Stops every process, culprit's own included.
  workload.command = "kill -STOP -1; kill -STOP $$";
  workload.timeout = std::chrono::seconds(1);
  EXPECT_THAT(outcome_of(run()),
              StartsWith("timeout: the workload's command did not end within 1 s"));
}

TEST_F(RealKernel, DownloadsThroughTheChosenCardToTheScratchDisk) {
  machine.network_card = "e1000";
  machine.scratch_cache = "writeback";
  machine.cpus = 3;
  machine.kernel_args = "nr_cpus=2";
  workload.download = vm::Download{.bytes = 500'000, .bits_per_second = 4e6};
  vm::write_file(folder / "tree/file", "by disk\n");
  workload.files = {{folder / "tree", "/scratch/tree"}};
  workload.warmups = 1;
  workload.command = R"sh(
    cd "$CULPRIT_SCRATCH" && wget -q -O got "$CULPRIT_DOWNLOAD_URL" && wc -c <got
    cat tree/file; nproc; basename "$(readlink /sys/class/net/eth0/device/driver)"
    grep -c "^$CULPRIT_SCRATCH_DEVICE /scratch ext4" /proc/mounts)sh";
  const auto result = run();

  ASSERT_EQ(outcome_of(result), "completed") << log();
  EXPECT_EQ(result.out, "500000\nby disk\n2\ne1000\n1\n");
  EXPECT_GT(times_of(result).real, 0.9);
  EXPECT_THAT(log(), HasSubstr("restrict=on"));
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("uses 2 of its 3 CPUs")));
  EXPECT_TRUE(result.conditions.contains("clock source"));
}

TEST_F(RealKernel, FilesThatCannotFitInMemoryAreRefusedBeforeABoot) {
  vm::write_file(folder / "large", "");
  std::filesystem::resize_file(folder / "large", std::uint64_t{4} << 30U);
  workload.files = {{folder / "large", "large"}};
  EXPECT_THAT([&] { run(); },
              ::testing::ThrowsMessage<model::InputError>(HasSubstr("raise machine.memory")));
}

TEST_F(RealKernel, APrepareThatNeverSawTheBuildCannotCondemnIt) {
  workload.prepare = "no-such-compiler";
  EXPECT_THAT([&] { run(); },
              ::testing::ThrowsMessage<model::InputError>(HasSubstr("no-such-compiler")));
}

class BrokenArtifact : public MachineFixture {};

TEST_F(BrokenArtifact, AFileThatIsNoKernelFailsToBoot) {
  vm::write_file(request.artifact / "kernel", std::string(100'000, 'x'));
  EXPECT_THAT(outcome_of(run()), StartsWith("boot: QEMU cannot load the kernel"));
}

TEST_F(BrokenArtifact, ADiskWithoutALoaderFailsToBoot) {
  vm::write_file(request.artifact / "disk.img", std::string(1U << 20U, '\0'));
  EXPECT_THAT(outcome_of(run()), StartsWith("boot: the guest reset"));
}

TEST_F(BrokenArtifact, NothingToBootIsAMistakeInTheConfig) {
  EXPECT_THAT([&] { run(); }, ::testing::ThrowsMessage<model::InputError>(
                                  HasSubstr("neither `kernel` nor `disk.img`")));
}

}  // namespace
}  // namespace culprit::machine
