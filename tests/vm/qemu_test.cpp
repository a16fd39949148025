#include "vm/qemu/command_line.h"

#include <gmock/gmock.h>

#include "vm/host/files.h"
#include "vm/host/process.h"
#include "vm/qemu/firmware.h"
#include "vm/spec/devices.h"

namespace culprit::vm {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;

TEST(QemuArguments, ByDefaultThereIsNoNetworkAndKvmShowsTheHostsCpu) {
  EXPECT_THAT(
      qemu_arguments({.accel = Accel::Kvm}, {}),
      AllOf(IsSupersetOf({"-nodefaults", "kvm", "host,+invtsc"}), Not(Contains("-netdev"))));
}

TEST(QemuArguments, IdleTimeIsSkippedOnlyIfTheGuestNeverWaitsForTheHost) {
  const MachineSpec machine{.clock = Clock::Instructions};
  EXPECT_THAT(qemu_arguments(machine, {}), Contains("shift=4,sleep=off"));
  EXPECT_THAT(qemu_arguments(machine, {.disks = {{"/disk"}}}), Contains("shift=4,sleep=on"));
}

TEST(QemuArguments, AnotherArchitectureGetsItsOwnBoardAndPorts) {
  const MachineSpec arm{.arch = "aarch64"};
  EXPECT_THAT(qemu_arguments(arm, {.results_port = "/port"}),
              IsSupersetOf({"virt", "virtconsole,chardev=results"}));
  EXPECT_THAT(base_kernel_arguments(arm), HasSubstr("console=ttyAMA0"));
  EXPECT_THAT(linux_results_driver(arm).modules, "virtio_pci virtio_console ");
}

TEST(QemuArguments, MoreDisksThanAModelTakesAreAMistake) {
  EXPECT_THROW(qemu_arguments({.disk_model = "ide"}, {.disks = std::vector<Disk>(5)}), SetupError);
}

TEST(Firmware, TheFirstUefiWithoutSecureBootIsTaken) {
  const TemporaryFolder folder;
  const auto describe_firmware = [&](const std::string& name, const std::string& arch,
                                     const std::string& feature) {
    write_file(folder.path() / name, R"({"interface-types": ["uefi"], "features": [")" + feature +
                                         R"("], "targets": [{"architecture": ")" + arch +
                                         R"("}], "mapping": {"executable":
        {"filename": "code,)" + name + R"("}, "nvram-template": {"filename": "vars"}}})");
  };
  write_file(folder.path() / "10", "");
  describe_firmware("20", "aarch64", "");
  describe_firmware("30", "x86_64", "secure-boot");
  EXPECT_THAT([&] { uefi_arguments({}, folder.path()); },
              ::testing::ThrowsMessage<SetupError>(HasSubstr("install ovmf")));
  describe_firmware("40", "x86_64", "acpi-s3");
  describe_firmware("50", "x86_64", "");
  EXPECT_THAT(uefi_arguments({}, folder.path()),
              IsSupersetOf({"if=pflash,format=raw,readonly=on,file=code,,40",
                            "if=pflash,format=raw,snapshot=on,file=vars"}));
}

TEST(Devices, AVirtioDriverComesWithTheBoardsTransport) {
  EXPECT_EQ(linux_disk_driver({}).options, "VIRTIO_MENU VIRTIO_PCI VIRTIO_BLK ");
  EXPECT_THAT(linux_disk_driver({.qemu_machine = "microvm"}).options,
              AllOf(HasSubstr("VIRTIO_MMIO"), Not(HasSubstr("VIRTIO_PCI"))));
  EXPECT_EQ(linux_card_driver({.network_card = "e1000-82545em"}).modules, "e1000 ");
  EXPECT_EQ(linux_card_driver({.network_card = "e1000e"}).modules, "e1000e ");
}

TEST(QemuArguments, TheRealQemuAcceptsEveryDeviceModel) {
  const TemporaryFolder folder;
  Launch launch{.download_server = "'/a,b/server' 1 2"};
  for (const char* name : {"a,b c", "file=x", "c:d", "d"}) {
    write_file(folder.path() / name, std::string(4096, '\0'));
    launch.disks.push_back({.file = folder.path() / name, .throwaway = launch.disks.empty()});
  }
  const std::vector<MachineSpec> machines{
      {.disk_model = "virtio", .network_card = "virtio"},
      {.disk_model = "scsi", .network_card = "e1000"},
      {.disk_model = "ide", .network_card = "rtl8139"},
      {.qemu_machine = "q35", .disk_model = "ahci", .network_card = "e1000e"},
      {.clock = Clock::Instructions, .disk_model = "nvme", .network_card = "ne2k_isa"},
      {.qemu_machine = "q35", .disk_model = "ide"},
      {.qemu_machine = "microvm", .network_card = "virtio"}};
  for (MachineSpec machine : machines) {
    machine.qemu_args = {"-S", "-monitor", "stdio"};
    const Output output = run({.arguments = qemu_arguments(machine, launch)}, {.input = "quit\n"});
    EXPECT_TRUE(output.exit.ok()) << output.err;
  }
}

TEST(Memory, IsTouchedBeforeAKvmGuestStarts) {
  EXPECT_THAT(qemu_arguments({.accel = Accel::Kvm}, {}), Contains("-mem-prealloc"));
}

}  // namespace
}  // namespace culprit::vm
