#include "machine/own_settings.h"

#include "machine_fixture.h"
#include "support/digest.h"
#include "vm/host/host_state.h"

namespace culprit::machine {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;

class OwnSettings : public MachineFixture {
 protected:
  // On a cluster nothing of this host is a fact, so the digests hold everywhere.
  OwnSettings() {
    settings.executor.kind = config::ExecutorKind::Slurm;
    machine.arch = vm::host_architecture();
  }
};

TEST_F(OwnSettings, SeriesOfTheFirstReleaseKeepTheirFacts) {
  model::Facts released{{"machine", "qemu"},
                        {"architecture", machine.arch},
                        {"accelerator", "tcg"},
                        {"clock", "real"},
                        {"board", machine.qemu_machine = "q35"},
                        {"CPU model", machine.cpu_model = "max"},
                        {"CPUs", "1"},
                        {"memory", "256 MiB"},
                        {"disk model", "virtio"},
                        {"scratch cache", "none"},
                        {"user", "root"},
                        {"cluster", "Slurm"}};
  EXPECT_EQ(tested()->facts(), released);
  machine.clock = config::Clock::Instructions;
  released["clock"] = "instructions";
  EXPECT_EQ(tested()->facts(), released);

  machine.kind = config::MachineKind::Command;
  machine.rig.run = "ssh";
  EXPECT_EQ(tested()->facts(), (model::Facts{{"machine", "command"}, {"run hook", "ssh"}}));
  workload.download = vm::Download{1, 2};
  EXPECT_EQ(tested()->workload_facts(workload),
            (model::Facts{{"command", "true"}, {"download", "1 bytes at 2 bit/s"}}));
}

TEST_F(OwnSettings, OnlyRunsThatUseADiskLeaveTheSeriesOfTheSharedFolder) {
  EXPECT_THAT(tested()->workload_facts(workload), Not(Contains(Key("scratch folder"))));
  machine.scratch_disk = 1;
  EXPECT_THAT(tested()->workload_facts(workload), Contains(Key("scratch folder")));
  machine.kind = config::MachineKind::Host;
  EXPECT_THAT(tested()->workload_facts(workload), Not(Contains(Key("scratch folder"))));
  workload.command = "sync $CULPRIT_SCRATCH";
  EXPECT_THAT(tested()->workload_facts(workload), Contains(Key("scratch folder")));
  settings.executor.kind = config::ExecutorKind::Local;
  EXPECT_THAT(tested()->workload_facts(workload), Not(Contains(Key("scratch folder"))));
}

TEST_F(OwnSettings, NoSystemsKernelArgumentsHaveChangedSinceTheFirstRelease) {
  for (const vm::System& system : vm::systems()) {
    for (const char* arch : {"x86_64", "aarch64"}) {
      machine.os = system.os;
      machine.arch = arch;
      EXPECT_THAT(tested()->facts(), Not(Contains(Key("culprit's kernel arguments"))));
    }
  }
}

TEST_F(OwnSettings, AnEditOfOneIsAFact) {
  const std::string arguments =
      "console={console} quiet oops=panic panic=-1 random.trust_cpu=on cryptomgr.notests";
  EXPECT_EQ(own_setting("kernel arguments", arguments).second, "");
  EXPECT_EQ(own_setting("kernel arguments", arguments + " pti=on").second,
            support::digest_of_bytes(arguments + " pti=on"));
}

TEST_F(OwnSettings, ABsdGuestIsNoLongerMeasuredAsInTheFirstRelease) {
  machine.os = vm::Os::NetBsd;
  EXPECT_THAT(tested()->facts(), Contains(Key("culprit's scripts")));
}

TEST_F(OwnSettings, CommentsAreNoCode) {
  EXPECT_THAT(code_of({"guest/session.sh", "helpers/timer.c"}),
              ::testing::AllOf(HasSubstr("timed_command()"), HasSubstr("#include <stdio.h>"),
                               Not(HasSubstr("usage: session.sh")), Not(HasSubstr("Like `time"))));
}

}  // namespace
}  // namespace culprit::machine
