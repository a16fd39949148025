#include "machine/own_versions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "machine_fixture.h"
#include "support/digest.h"
#include "vm/host/host_state.h"
#include "vm/image/disk_image.h"
#include "vm/qemu/command_line.h"
#include "vm/session/embedded.h"
#include "vm/spec/devices.h"

namespace culprit::machine {
namespace {

using ::testing::Contains;
using ::testing::Key;
using ::testing::Not;

class OwnVersions : public MachineFixture {
 protected:
  // On a cluster nothing of this host is a fact, so the digests hold everywhere.
  OwnVersions() {
    settings.executor.kind = config::ExecutorKind::Slurm;
    machine.arch = vm::host_architecture();
  }
};

TEST_F(OwnVersions, SeriesOfTheFirstReleaseKeepTheirFacts) {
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
  released["culprit's addresses"] = "not random";
  EXPECT_EQ(tested()->facts(), released);

  machine.kind = config::MachineKind::Command;
  machine.rig.run = "ssh";
  EXPECT_EQ(tested()->facts(), (model::Facts{{"machine", "command"}, {"run hook", "ssh"}}));
  workload.download = vm::Download{1, 2};
  EXPECT_EQ(tested()->workload_facts(workload),
            (model::Facts{{"command", "true"}, {"download", "1 bytes at 2 bit/s"}}));
}

TEST_F(OwnVersions, OnlyRunsThatUseADiskLeaveTheSeriesOfTheSharedFolder) {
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

/// The embedded files of these names, without their lines of comment.
std::string code_of(std::initializer_list<std::string_view> files) {
  std::string code;
  for (const std::string_view file : files) {
    std::istringstream lines{std::string(vm::guest_sources().at(file))};
    for (std::string line; std::getline(lines >> std::ws, line);) {
      code += line.starts_with("# ") || line.starts_with("//") ? "" : line + "\n";
    }
  }
  return code;
}

std::string own_qemu_arguments(vm::Accel accel, vm::Clock clock) {
  vm::MachineSpec sample{.accel = accel, .clock = clock};
  const auto line = [&](const vm::Launch& launch) {
    return fmt::format("{}\n", fmt::join(vm::qemu_arguments(sample, launch), " "));
  };
  std::string lines = line({.kernel = "kernel", .console = "console", .results_port = "results"});
  sample.network_card = "virtio";
  for (const vm::DiskModel& model : vm::disk_models()) {
    sample.disk_model = model.name;
    lines += line({.disks = {{.file = "disk", .throwaway = true}}, .download_server = "server"});
  }
  return lines;
}

// If a digest here changes, so must the version beside it, unless what is timed stays the same.
TEST_F(OwnVersions, GoWithTheTextOfEachPart) {
  const auto pinned = [](int version, const std::string& text) {
    return fmt::format("{} {:.8}", version, support::digest_of_bytes(text));
  };
  std::string arguments;
  for (const vm::System& system : vm::systems()) {
    arguments += fmt::format("{} {}\n", system.kernel_arguments, system.x86_kernel_arguments);
  }
  const std::string scripts =
      code_of({"guest/init.sh", "guest/session.sh", "guest/devices.sh", "guest/measure.sh",
               "guest/processes.sh", "guest/linux.sh", "guest/bsd.sh", "guest/rig.sh"}) +
      std::string(vm::ext4_features);
  using enum vm::Accel;
  using namespace own_version;
  EXPECT_THAT((std::vector{
                  pinned(kernel_arguments, arguments),
                  pinned(emulator_arguments, own_qemu_arguments(Tcg, vm::Clock::Real) +
                                                 own_qemu_arguments(Tcg, vm::Clock::Instructions)),
                  pinned(kvm_arguments, own_qemu_arguments(Kvm, vm::Clock::Real)),
                  pinned(own_version::scripts, scripts + code_of({"helpers/timer.c"})),
                  pinned(scripts_without_helpers, scripts),
                  pinned(download_server, code_of({"helpers/download-server.c"})),
                  pinned(plugin, code_of({"plugin/plugin.c", "plugin/stacks.c", "plugin/x86.c"}))}),
              ::testing::ElementsAre("1 1bf57b71", "1 ad454b0f", "2 04d68c3b", "1 20d6fa86",
                                     "2 eac95c7f", "1 40cdf649", "1 16c41477"));
}

TEST_F(OwnVersions, AreFactsFromTheSecondOn) {
  machine.os = vm::Os::NetBsd;
  machine.accel = vm::Accel::Kvm;
  EXPECT_EQ(tested()->facts().at("culprit's scripts"), "2");
  EXPECT_EQ(tested()->facts().at("culprit's QEMU arguments"), "2");
}

}  // namespace
}  // namespace culprit::machine
