#include "vm/qemu/qemu.h"

#include <gmock/gmock.h>

#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::vm {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;

TEST(QemuArguments, ByDefaultThereIsNoNetworkAndKvmShowsTheHostsCpu) {
  EXPECT_THAT(qemu_arguments({.kvm = true}, {}),
              AllOf(IsSupersetOf({"-nodefaults", "kvm", "host"}), Not(Contains("-netdev"))));
}

TEST(QemuArguments, IdleTimeIsSkippedOnlyIfTheGuestNeverWaitsForTheHost) {
  const Hardware hardware{.instruction_clock = true};
  EXPECT_THAT(qemu_arguments(hardware, {}), Contains("shift=4,sleep=off"));
  EXPECT_THAT(qemu_arguments(hardware, {.disks = {{"/disk"}}}), Contains("shift=4,sleep=on"));
}

TEST(QemuArguments, AnotherArchitectureGetsItsOwnBoardAndPorts) {
  const Hardware arm{.program = "qemu-system-aarch64", .arch = "aarch64"};
  EXPECT_THAT(qemu_arguments(arm, {.results_port = "/port"}),
              IsSupersetOf({"virt", "virtconsole,chardev=results"}));
  EXPECT_THAT(base_kernel_arguments(arm, Os::Linux), HasSubstr("console=ttyAMA0"));
  EXPECT_THAT(drivers_for(arm, false), ElementsAre("virtio_pci", "virtio_console"));
}

TEST(QemuArguments, TheRealQemuAcceptsEveryDeviceModel) {
  const TemporaryFolder folder;
  Launch launch{.download_server = "'/a,b/server' 1 2"};
  for (const char* name : {"a,b c", "file=x", "c:d", "d"}) {
    write_file(folder.path() / name, std::string(4096, '\0'));
    launch.disks.push_back({.file = folder.path() / name, .throwaway = launch.disks.empty()});
  }
  const std::vector<Hardware> machines{
      {.disk_model = "virtio", .network_card = "virtio"},
      {.disk_model = "scsi", .network_card = "e1000"},
      {.disk_model = "ide", .network_card = "rtl8139"},
      {.board = "q35", .disk_model = "ahci", .network_card = "e1000e"},
      {.instruction_clock = true, .disk_model = "nvme", .network_card = "ne2k_isa"},
      {.board = "microvm", .network_card = "virtio"}};
  for (Hardware hardware : machines) {
    hardware.extra_arguments = {"-S", "-monitor", "stdio"};
    const Output output = run({.arguments = qemu_arguments(hardware, launch)}, {.input = "quit\n"});
    EXPECT_TRUE(output.exit.ok()) << output.err;
  }
}

}  // namespace
}  // namespace culprit::vm
