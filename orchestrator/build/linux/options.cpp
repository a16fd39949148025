#include "build/linux/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <string_view>

#include "build/toolchain.h"
#include "model/errors.h"

namespace culprit::build {
namespace {

void set_each(Kconfig& options, const std::string& names, const std::string& value = "y") {
  std::istringstream words(names);
  for (std::string name; words >> name;) {
    options.set(name, value);
  }
}

/// By the start of the name, since QEMU has "virtio-net-pci" for what the config calls "virtio".
std::string drivers_for(const std::string& model, const std::map<std::string, std::string>& table) {
  std::string drivers;
  for (const auto& [name, options] : table) {
    drivers = model.starts_with(name) ? options : drivers;
  }
  return drivers;
}

void add_platform(Kconfig& options, const config::Machine& machine) {
  const bool x86 = machine.arch == "x86_64" || machine.arch == "i386";
  if (x86) {
    options.set("64BIT", machine.arch == "x86_64" ? "y" : "n");
    set_each(options, "SERIAL_8250 SERIAL_8250_CONSOLE");
    if (machine.accel != config::Accel::Tcg) {
      set_each(options, "HYPERVISOR_GUEST PARAVIRT KVM_GUEST");
    }
  } else {
    set_each(options, "PCI PCI_HOST_GENERIC VIRTIO_MENU VIRTIO_PCI VIRTIO_CONSOLE");
    set_each(options,
             drivers_for(machine.arch,
                         {{"aarch64", "SERIAL_AMBA_PL011 SERIAL_AMBA_PL011_CONSOLE"},
                          {"arm", "SERIAL_AMBA_PL011 SERIAL_AMBA_PL011_CONSOLE"},
                          {"riscv", "SERIAL_8250 SERIAL_8250_CONSOLE SERIAL_OF_PLATFORM"}}));
  }
  if (machine.cpus > 1) {
    set_each(options, x86 ? "SMP ACPI" : "SMP");
  }
}

void add_disk(Kconfig& options, const std::string& model) {
  set_each(options, "PCI BLOCK BLK_DEV SYSFS EXT4_FS DEVTMPFS_MOUNT");
  set_each(options,
           drivers_for(model, {{"virtio", "VIRTIO_MENU VIRTIO_PCI VIRTIO_BLK"},
                               {"scsi",
                                "VIRTIO_MENU VIRTIO_PCI VIRTIO_BLK SCSI BLK_DEV_SD SCSI_LOWLEVEL "
                                "SCSI_VIRTIO"},
                               {"ide", "ATA ATA_SFF ATA_BMDMA ATA_PIIX BLK_DEV_SD"},
                               {"ahci", "ATA SATA_AHCI BLK_DEV_SD"},
                               {"nvme", "BLK_DEV_NVME"}}));
}

void add_network_card(Kconfig& options, const std::string& model) {
  set_each(options, "PCI SYSFS NETDEVICES");
  set_each(options, drivers_for(model.empty() ? "virtio" : model,
                                {{"virtio", "NET_CORE VIRTIO_MENU VIRTIO_PCI VIRTIO_NET"},
                                 {"e1000", "ETHERNET NET_VENDOR_INTEL E1000"},
                                 {"e1000e", "ETHERNET NET_VENDOR_INTEL E1000E"},
                                 {"i8255", "ETHERNET NET_VENDOR_INTEL E100"},
                                 {"ne2k", "ETHERNET NET_VENDOR_NATSEMI NET_VENDOR_8390 NE2K_PCI"},
                                 {"pcnet", "ETHERNET NET_VENDOR_AMD PCNET32"},
                                 {"rtl8139", "ETHERNET NET_VENDOR_REALTEK 8139CP"},
                                 {"vmxnet3", "VMXNET3"}}));
}

}  // namespace

Kconfig preferred_options(const config::Settings& settings) {
  Kconfig options;
  // Each of these would put the commit's hash, the time or a new key into every build.
  set_each(options, "LOCALVERSION_AUTO IKHEADERS MODULE_SIG MODULE_SIG_ALL MODULE_SIG_FORCE", "n");
  // A distribution's config names files that only its own source package has.
  set_each(options, "SYSTEM_TRUSTED_KEYS SYSTEM_REVOCATION_KEYS", "\"\"");
  // Old commits meet new compilers.
  set_each(options, "WERROR", "n");
  if (settings.machine.kind == config::MachineKind::Qemu) {
    // Quick to pack and to unpack, and readable by the guest's modprobe.
    set_each(options,
             "KERNEL_BZIP2 KERNEL_LZMA KERNEL_XZ KERNEL_ZSTD MODULE_COMPRESS MODULE_COMPRESS_GZIP "
             "MODULE_COMPRESS_XZ MODULE_COMPRESS_ZSTD",
             "n");
    set_each(options, "KERNEL_GZIP MODULE_COMPRESS_NONE");
  }
  return options;
}

Kconfig fragment_options(const config::Build& build) {
  Kconfig options;
  for (const std::filesystem::path& file : build.fragments) {
    const std::string text = read_input(file, "build.fragments");
    const Kconfig fragment = Kconfig::parse(text);
    if (fragment.names().empty() && text.find('=') < text.find('#')) {
      throw model::InputError(fmt::format(
          "build.fragments: {} sets no option; write lines such as CONFIG_SMP=y", file.string()));
    }
    options.lay_over(fragment);
  }
  return options;
}

Kconfig guest_options(const config::Settings& settings) {
  const config::Machine& machine = settings.machine;
  Kconfig options;
  if (machine.kind != config::MachineKind::Qemu) {
    return options;
  }
  set_each(options,
           "PRINTK TTY BLK_DEV_INITRD BINFMT_ELF BINFMT_SCRIPT PROC_FS DEVTMPFS FUTEX MULTIUSER "
           "POSIX_TIMERS SHMEM TMPFS FILE_LOCKING");
  add_platform(options, machine);
  const bool downloads = std::ranges::any_of(
      settings.workloads, [](const config::Workload& work) { return work.download.has_value(); });
  const bool has_card = downloads || !machine.network_card.empty();
  if (downloads || machine.image || machine.scratch_disk > 0) {
    add_disk(options, machine.disk_model);
  }
  if (has_card || std::ranges::any_of(settings.workloads, &config::Workload::needs_network)) {
    set_each(options, "NET INET UNIX");
  }
  if (has_card) {
    add_network_card(options, machine.network_card);
  }
  return options;
}

std::vector<std::string> dropped_options(const Kconfig& fragments, const Kconfig& guest,
                                         const Kconfig& result) {
  std::vector<std::string> warnings;
  for (const std::string& name : fragments.names()) {
    if (fragments.value(name) != result.value(name)) {
      warnings.push_back(fmt::format(
          "a fragment asks for CONFIG_{}={}, but the kernel has {}: {}", name,
          fragments.value(name), result.value(name),
          guest.value(name) == "y" ? "the guest needs it"
                                   : "this commit lacks the option, or other options decide it"));
    }
  }
  for (const std::string& name : guest.names()) {
    // Before these two existed, what they guard was always there.
    const bool always_on_once = name == "VIRTIO_MENU" || name == "POSIX_TIMERS";
    if (guest.value(name) == "y" && result.value(name) != "y" && !always_on_once) {
      warnings.push_back(
          fmt::format("the guest needs CONFIG_{}=y, but this commit lacks the option or something "
                      "it depends on",
                      name));
    }
  }
  return warnings;
}

}  // namespace culprit::build
