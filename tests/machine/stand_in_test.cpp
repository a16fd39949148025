#include <fmt/format.h>

#include "machine_fixture.h"
#include "vm/host/host_state.h"
#include "vm/qemu/trials.h"

// What a real QEMU cannot be made to do at will is played by a script.
namespace culprit::machine {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class StandInQemu : public MachineFixture {
 protected:
  StandInQemu() { vm::write_file(request.artifact / "kernel", "unused"); }

  /// The script's `say` writes to the guest's console, and `reach` reports a stage of the session.
  std::string outcome_if_qemu_does(const std::string& text) {
    machine.qemu = script("qemu", R"(say() { printf "$1" >"$TMPDIR/console.out"; }
                                     reach() { printf "@culprit:1:$1:0@" >"$TMPDIR/results.out"; }
                                  )" + text);
    return outcome_of(run());
  }

  void use_disk_image(vm::Os os) {
    machine.os = os;
    vm::write_file(request.artifact / "disk.img", "unused");
  }
};

TEST_F(StandInQemu, ItsDeathIsTheHostsFault) {
  EXPECT_EQ(outcome_if_qemu_does("reach command; kill -9 $$"),
            "host fault: QEMU was killed by signal 9 (Killed) during the workload's command, "
            "perhaps for lack of memory");
  EXPECT_THAT(outcome_if_qemu_does("echo 'qemu: terminating on signal 15 from pid 1' >&2"),
              StartsWith("host fault: QEMU was ended"));
  EXPECT_THAT(outcome_if_qemu_does("echo 'Cannot allocate memory' >&2; exit 1"),
              AllOf(StartsWith("host fault: "), HasSubstr("Cannot allocate memory")));
  EXPECT_THAT(outcome_if_qemu_does("ulimit -c 0; reach setup; kill -ABRT $$"),
              StartsWith("host fault, or else panic"));
  machine.qemu = folder / "uninstalled";
  EXPECT_THAT(outcome_of(run()), StartsWith("host fault: cannot start"));
}

TEST_F(StandInQemu, ExitStatusZeroProvesNothing) {
  EXPECT_THAT(outcome_if_qemu_does("true"), StartsWith("boot: the guest reset"));
  EXPECT_THAT(outcome_if_qemu_does("reach command"), StartsWith("panic: the guest reset"));
}

TEST_F(StandInQemu, AKernelWithNothingToRunFailedToBoot) {
  EXPECT_THAT(outcome_if_qemu_does("say 'Kernel panic - not syncing: No working init found.\\n'"),
              StartsWith("boot: "));
  EXPECT_THAT(outcome_if_qemu_does("say 'Kernel panic - not syncing: Fatal exception\\n'"),
              StartsWith("panic: the kernel panicked while booting"));
}

TEST_F(StandInQemu, ABootThatChattersForEverTimesOutWithABoundedLog) {
  machine.boot_timeout = std::chrono::milliseconds(700);
  EXPECT_THAT(outcome_if_qemu_does(R"(yes probing >"$TMPDIR/console.out")"),
              StartsWith("boot: the machine did not come up within 0.7 s"));
  EXPECT_LT(log().size(), 4'200'000);
}

TEST_F(StandInQemu, ABsdAtAPromptIsNotWaitedFor) {
  machine.boot_timeout = std::chrono::hours(1);
  use_disk_image(vm::Os::NetBsd);
  EXPECT_EQ(outcome_if_qemu_does("say '[ 1.02] panic: trap\\r\\ndb{0}> '; exec sleep 3600"),
            "panic: the kernel panicked while booting: panic: trap");
  use_disk_image(vm::Os::FreeBsd);
  EXPECT_THAT(outcome_if_qemu_does("say '\\r\\nmountroot> '; exec sleep 3600"),
              StartsWith("boot: the guest cannot boot: mountroot>"));
}

TEST_F(StandInQemu, AutoTakesKvmOnlyIfAGuestRuns) {
  machine.arch = vm::host_architecture();
  machine.accel = config::Accel::Auto;
  // The real trial guest on the real QEMU, whose KVM is secretly TCG.
  machine.qemu = script("qemu", fmt::format(R"(for word; do
      shift; case $word in kvm) word=tcg ;; host*) word=max ;; esac; set -- "$@" "$word"
    done; exec qemu-system-{} "$@")",
                                            machine.arch));
  EXPECT_TRUE(vm::kvm_works(machine));

  machine.qemu = script("qemu", "echo alive");
  EXPECT_EQ(tested()->choose_accelerator(), config::Accel::Kvm);
  machine.clock = config::Clock::Instructions;
  EXPECT_EQ(tested()->choose_accelerator(), config::Accel::Tcg);
  machine.clock = config::Clock::Real;

  machine.qemu = script("qemu", "echo 'Could not access KVM kernel module' >&2; exit 1");
  EXPECT_EQ(tested()->choose_accelerator(), config::Accel::Tcg);
  machine.qemu = script("qemu", R"(case "$*" in *kvm*) exec sleep 3600 ;; esac; echo alive)");
  EXPECT_EQ(tested()->choose_accelerator(), config::Accel::Tcg);
}

TEST_F(StandInQemu, ABusyHostIsNotTakenForOneWithoutKvm) {
  machine.arch = vm::host_architecture();
  machine.accel = config::Accel::Auto;
  machine.qemu = script("qemu", R"(case "$*" in *kvm*) sleep 4 ;; esac; sleep 0.5; echo alive)");
  EXPECT_EQ(tested()->choose_accelerator(), config::Accel::Kvm);
}

TEST_F(StandInQemu, KvmThatGivesUpIsFirstBlamedOnTheHost) {
  for (const std::string words :
       {"KVM: entry failed, hardware error 0x80000021", "error: kvm run failed Bad address",
        "KVM: unknown exit reason 7", "KVM internal error. Suberror: 1"}) {
    EXPECT_EQ(outcome_if_qemu_does("echo '" + words + "' >&2; echo EAX=0 >&2; exec sleep 3600"),
              "host fault, or else boot: KVM stopped the guest while booting: " + words);
  }
}

TEST_F(StandInQemu, AKernelsDebuggerIsAskedForABacktrace) {
  use_disk_image(vm::Os::NetBsd);
  EXPECT_THAT(outcome_if_qemu_does(R"sh(say 'Stopped in pid 1.1 (init) at f+0x5\r\ndb{0}> '
      [ "$(head -c 2 "$TMPDIR/console.in")" = bt ] && say 'bt\r\nf()\r\n--db_more--'
      [ "$(head -c 2 "$TMPDIR/console.in" | tail -c 1)" = ' ' ] && say 'main()\r\ndb{0}> '
      exec sleep 3600)sh"),
              StartsWith("panic: the kernel panicked while booting: Stopped in pid 1.1"));
  EXPECT_THAT(log(), HasSubstr("--db_more--main()"));
}

TEST_F(StandInQemu, ALoaderAtItsPromptIsNamedWithWhatItSaid) {
  use_disk_image(vm::Os::NetBsd);
  EXPECT_EQ(outcome_if_qemu_does(R"(say 'boot: hd0a:netbsd: no such file\r\n> \r\n> '
                                    exec sleep 3600)"),
            "boot: the boot loader got no further:\nboot: hd0a:netbsd: no such file");
}

TEST_F(StandInQemu, AnImageThatWantsSettingUpSaysHow) {
  use_disk_image(vm::Os::Linux);
  EXPECT_THAT(outcome_if_qemu_does(R"(say 'Please configure your system!\r\n')"),
              AllOf(StartsWith("boot: "), HasSubstr("first-boot wizard")));
  EXPECT_THAT(outcome_if_qemu_does(R"(say 'You are required to change your password now\r\n')"),
              HasSubstr("once by hand and change it"));
  EXPECT_THAT(outcome_if_qemu_does(R"(say '[ 9.1] reboot: Restarting system\r\n')"),
              HasSubstr("restarts after its first boot"));
}

TEST_F(StandInQemu, AnInitThatDiesIsQuoted) {
  EXPECT_EQ(outcome_if_qemu_does(R"(say 'FATAL: kernel too old\r\n'
                                    say 'Kernel panic - not syncing: Attempted to kill init!\n')"),
            "boot: the guest's first process died while booting:\nFATAL: kernel too old");
}

}  // namespace
}  // namespace culprit::machine
