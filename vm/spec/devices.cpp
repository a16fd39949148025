#include "vm/spec/devices.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace culprit::vm {
namespace {

constexpr auto disk_table = std::to_array<DiskModel>({
    {"virtio", "", "virtio-blk-{virtio}", 8, &DiskNames::virtio, "virtio_blk", "VIRTIO_BLK"},
    {"scsi", "virtio-scsi-{virtio},id=disks", "scsi-hd,bus=disks.0,scsi-id={index}", 8,
     &DiskNames::scsi, "virtio_scsi sd_mod",
     "VIRTIO_BLK SCSI BLK_DEV_SD SCSI_LOWLEVEL SCSI_VIRTIO"},
    {"ide", "", "ide-hd,bus=ide.{bus},unit={unit}", 4, &DiskNames::ide, "ata_piix sd_mod",
     "ATA ATA_SFF ATA_BMDMA ATA_PIIX BLK_DEV_SD"},
    {"ahci", "ahci,id=disks", "ide-hd,bus=disks.{index}", 6, &DiskNames::ahci, "ahci sd_mod",
     "ATA SATA_AHCI BLK_DEV_SD"},
    {"nvme", "nvme,id=disks,serial=culprit", "nvme-ns,bus=disks", 8, &DiskNames::nvme, "nvme",
     "BLK_DEV_NVME"},
});

struct NetworkCard {
  std::string_view prefix;  ///< Of QEMU's names for it. The first that fits counts.
  std::string_view linux_modules;
  std::string_view linux_options;
};

constexpr auto card_table = std::to_array<NetworkCard>({
    {"virtio", "virtio_net", "VIRTIO_NET"},
    {"e1000e", "e1000e", "ETHERNET NET_VENDOR_INTEL E1000E"},
    {"e1000", "e1000", "ETHERNET NET_VENDOR_INTEL E1000"},
    {"i825", "e100", "ETHERNET NET_VENDOR_INTEL E100"},
    {"ne2k", "ne2k_pci", "ETHERNET NET_VENDOR_NATSEMI NET_VENDOR_8390 NE2K_PCI"},
    {"pcnet", "pcnet32", "ETHERNET NET_VENDOR_AMD PCNET32"},
    {"rtl8139", "8139cp", "ETHERNET NET_VENDOR_REALTEK 8139CP"},
    {"vmxnet3", "vmxnet3", "VMXNET3"},
});

/// A virtio device also needs the driver of the board's transport.
LinuxDriver driver_on(const MachineSpec& machine, std::string_view modules,
                      std::string_view options) {
  LinuxDriver transport;
  if (modules.starts_with("virtio")) {
    transport = machine.is_microvm()
                    ? LinuxDriver{"virtio_mmio ",
                                  "VIRTIO_MENU VIRTIO_MMIO VIRTIO_MMIO_CMDLINE_DEVICES ACPI "}
                    : LinuxDriver{"virtio_pci ", "VIRTIO_MENU VIRTIO_PCI "};
  }
  return {fmt::format("{}{} ", transport.modules, modules),
          fmt::format("{}{} ", transport.options, options)};
}

}  // namespace

std::span<const DiskModel> disk_models() { return disk_table; }

const DiskModel& disk_model_of(const MachineSpec& machine) {
  const auto* const found = std::ranges::find(disk_table, machine.disk_model, &DiskModel::name);
  if (found == disk_table.end()) {
    throw SetupError(fmt::format("machine.disk_model: '{}' is unknown", machine.disk_model));
  }
  return *found;
}

std::string_view first_disk_name(const MachineSpec& machine) {
  return machine.system().first_disk.*disk_model_of(machine).guest_name;
}

LinuxDriver linux_disk_driver(const MachineSpec& machine) {
  const DiskModel& model = disk_model_of(machine);
  return driver_on(machine, model.linux_modules, model.linux_options);
}

LinuxDriver linux_card_driver(const MachineSpec& machine) {
  const std::string card = machine.network_card.empty() ? "virtio" : machine.network_card;
  for (const NetworkCard& known : card_table) {
    if (card.starts_with(known.prefix)) {
      return driver_on(machine, known.linux_modules, known.linux_options);
    }
  }
  // Most other drivers have the name of QEMU's device.
  return driver_on(machine, card.substr(0, card.find_first_of(",-")), "");
}

LinuxDriver linux_results_driver(const MachineSpec& machine) {
  return machine.is_x86() ? LinuxDriver() : driver_on(machine, "virtio_console", "VIRTIO_CONSOLE");
}

}  // namespace culprit::vm
