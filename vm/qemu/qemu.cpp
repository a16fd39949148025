#include "vm/qemu/qemu.h"

#include <fmt/format.h>

#include <initializer_list>
#include <map>
#include <utility>

namespace culprit::vm {
namespace {

struct DiskModel {
  std::string controller;
  std::string device;  ///< {0} is the disk's index; {1} and {2} are its half and its remainder.
  std::string linux_name;
  std::string netbsd_name;
  std::string freebsd_name;
  std::vector<std::string> drivers;
};

// VIRTIO stands for the board's kind of virtio device.
const DiskModel& disk_model_named(const std::string& name) {
  static const std::map<std::string, DiskModel> models{
      {"virtio", {"", "virtio-blk-VIRTIO", "vda", "ld0a", "vtbd0", {"virtio_blk"}}},
      {"scsi",
       {"virtio-scsi-VIRTIO,id=disks",
        "scsi-hd,bus=disks.0,scsi-id={0}",
        "sda",
        "sd0a",
        "da0",
        {"virtio_scsi", "sd_mod"}}},
      {"ide", {"", "ide-hd,bus=ide.{1},unit={2}", "sda", "wd0a", "ada0", {"ata_piix", "sd_mod"}}},
      {"ahci",
       {"ahci,id=disks", "ide-hd,bus=disks.{0}", "sda", "wd0a", "ada0", {"ahci", "sd_mod"}}},
      {"nvme",
       {"nvme,id=disks,serial=culprit", "nvme-ns,bus=disks", "nvme0n1", "ld0a", "nda0", {"nvme"}}},
  };
  const auto found = models.find(name);
  if (found == models.end()) {
    throw SetupError(fmt::format(
        "machine.disk_model: '{}' is unknown; use virtio, scsi, ide, ahci or nvme", name));
  }
  return found->second;
}

bool is_microvm(const Hardware& hardware) { return hardware.board.starts_with("microvm"); }

/// In the value of an option, QEMU reads a doubled comma as a comma.
std::string option_value(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    escaped.append(letter == ',' ? 2 : 1, letter);
  }
  return escaped;
}

class QemuCommandLine {
 public:
  QemuCommandLine(const Hardware& hardware, const Launch& launch)
      : hardware_(hardware), launch_(launch) {
    add({hardware.program, "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"});
    add_processor();
    add_clock();
    add_ports();
    add_boot();
    add_disks();
    add_network();
    words_.insert(words_.end(), hardware.extra_arguments.begin(), hardware.extra_arguments.end());
  }

  std::vector<std::string> take() { return std::move(words_); }

 private:
  void add(std::initializer_list<std::string> words) { words_.insert(words_.end(), words); }

  void add_device(std::string device) {
    constexpr std::string_view placeholder = "VIRTIO";
    if (const std::size_t at = device.find(placeholder); at != std::string::npos) {
      device.replace(at, placeholder.size(), is_microvm(hardware_) ? "device" : "pci");
    }
    add({"-device", device});
  }

  void add_processor() {
    if (const std::string board = board_of(hardware_); !board.empty()) {
      add({"-machine", board});
    }
    add({"-accel", hardware_.kvm ? "kvm" : "tcg", "-smp", std::to_string(hardware_.cpus), "-m",
         fmt::format("{}M", hardware_.memory >> 20U)});
    if (const std::string model = cpu_model_of(hardware_); !model.empty()) {
      add({"-cpu", model});
    }
  }

  void add_clock() {
    if (!hardware_.instruction_clock) {
      return;
    }
    // Skipping idle time is what makes runs repeat exactly. But a guest that waits for the host,
    // for a disk or a login, would see minutes pass in an instant, and give up.
    const bool waits_for_host = !launch_.disks.empty() || !hardware_.network_card.empty();
    add({"-icount", waits_for_host ? "shift=4,sleep=on" : "shift=4,sleep=off", "-rtc",
         "clock=vm,base=2024-01-01T00:00:00", "-seed", "1"});
  }

  void add_ports() {
    if (!launch_.console.empty()) {
      add({"-chardev", "pipe,id=console,path=" + option_value(launch_.console), "-serial",
           "chardev:console"});
    }
    if (!launch_.results_port.empty()) {
      add({"-chardev", "pipe,id=results,path=" + option_value(launch_.results_port)});
      if (is_x86(hardware_.arch)) {
        add_device("isa-serial,chardev=results,index=1");
      } else {
        add_device("virtio-serial-VIRTIO");
        add_device("virtconsole,chardev=results");
      }
    }
    if (!launch_.qmp_socket.empty()) {
      add({"-chardev", "socket,id=qmp,server=on,wait=off,path=" + option_value(launch_.qmp_socket),
           "-mon", "chardev=qmp,mode=control"});
    }
  }

  void add_boot() {
    if (!launch_.kernel.empty()) {
      add({"-kernel", launch_.kernel, "-append", launch_.kernel_arguments});
    } else if (is_x86(hardware_.arch) && !is_microvm(hardware_)) {
      // Boot loaders expect a screen. With nothing to boot, the firmware resets and QEMU ends.
      add({"-vga", "std", "-boot", "reboot-timeout=0,strict=on"});
    }
    if (!launch_.initrd.empty()) {
      add({"-initrd", launch_.initrd});
    }
  }

  void add_disks() {
    const DiskModel& model = disk_model_named(hardware_.disk_model);
    if (!launch_.disks.empty() && !model.controller.empty()) {
      add_device(model.controller);
    }
    for (std::size_t index = 0; index < launch_.disks.size(); ++index) {
      const Disk& disk = launch_.disks[index];
      // By default a full host disk pauses the guest, which would look like a hang.
      add({"-drive", fmt::format("if=none,id=disk{},format={},cache={},werror=report,{}file={}",
                                 index, disk.format, disk.cache,
                                 disk.throwaway ? "snapshot=on," : "", option_value(disk.file))});
      add_device(fmt::format(fmt::runtime(model.device + ",drive=disk{0}{3}"), index, index / 2,
                             index % 2,
                             index == 0 && launch_.kernel.empty() ? ",bootindex=1" : ""));
    }
  }

  void add_network() {
    if (hardware_.network_card.empty()) {
      return;
    }
    std::string network = "user,id=network,restrict=on,ipv6=off";
    if (!launch_.download_server.empty()) {
      network += fmt::format(",guestfwd=tcp:{}:80-cmd:{}", download_address,
                             option_value(launch_.download_server));
    }
    add({"-netdev", network});
    const std::string& card = hardware_.network_card;
    const bool has_boot_rom = !is_microvm(hardware_) && !card.ends_with("isa");
    add_device(fmt::format("{},netdev=network{}", card == "virtio" ? "virtio-net-VIRTIO" : card,
                           has_boot_rom ? ",romfile=" : ""));
  }

  const Hardware& hardware_;
  const Launch& launch_;
  std::vector<std::string> words_;
};

std::string linux_console(const std::string& arch) {
  if (arch == "aarch64" || arch == "arm") {
    return "ttyAMA0";
  }
  return arch.starts_with("ppc") ? "hvc0" : "ttyS0";
}

std::string card_driver(const std::string& card) {
  static const std::map<std::string, std::string> drivers{
      {"virtio", "virtio_net"}, {"rtl8139", "8139cp"}, {"pcnet", "pcnet32"}};
  const std::string name = card.substr(0, card.find_first_of(",-"));
  if (name.starts_with("i825")) {
    return "e100";
  }
  return drivers.contains(name) ? drivers.at(name) : name;
}

}  // namespace

std::vector<std::string> qemu_arguments(const Hardware& hardware, const Launch& launch) {
  return QemuCommandLine(hardware, launch).take();
}

bool is_x86(std::string_view arch) { return arch == "x86_64" || arch == "i386"; }

std::string board_of(const Hardware& hardware) {
  if (!hardware.board.empty()) {
    return hardware.board;
  }
  if (is_x86(hardware.arch)) {
    return "pc";
  }
  const bool has_virt =
      hardware.arch == "aarch64" || hardware.arch == "arm" || hardware.arch.starts_with("riscv");
  return has_virt ? "virt" : "";
}

std::string cpu_model_of(const Hardware& hardware) {
  if (!hardware.cpu_model.empty()) {
    return hardware.cpu_model;
  }
  if (hardware.kvm) {
    return "host";
  }
  if (hardware.arch == "x86_64") {
    // Without RDRAND, the first program that wants random bytes waits a second for them.
    return "qemu64,+rdrand";
  }
  return hardware.arch == "aarch64" ? "cortex-a72" : "";
}

std::string base_kernel_arguments(const Hardware& hardware, Os os) {
  const DiskModel& disk = disk_model_named(hardware.disk_model);
  if (os == Os::NetBsd) {
    return fmt::format("root={} console=com rw", disk.netbsd_name);
  }
  if (os == Os::FreeBsd) {
    return fmt::format("vfs.root.mountfrom=ufs:/dev/{} console=comconsole", disk.freebsd_name);
  }
  // An oops leaves a kernel whose timings mean nothing. The self-tests of ciphers go on for seconds
  // after the boot, and the timer check fails on a busy host.
  return fmt::format("console={} quiet oops=panic panic=-1 random.trust_cpu=on cryptomgr.notests{}",
                     linux_console(hardware.arch), is_x86(hardware.arch) ? " no_timer_check" : "");
}

std::string first_disk_device(const Hardware& hardware, unsigned partition) {
  const std::string disk = "/dev/" + disk_model_named(hardware.disk_model).linux_name;
  return partition == 0 ? disk
                        : fmt::format("{}{}{}", disk, disk.ends_with('1') ? "p" : "", partition);
}

std::string results_device(const Hardware& hardware) {
  if (is_x86(hardware.arch)) {
    return "/dev/ttyS1";
  }
  return linux_console(hardware.arch) == "hvc0" ? "/dev/hvc1" : "/dev/hvc0";
}

std::vector<std::string> drivers_for(const Hardware& hardware, bool has_disks) {
  std::vector<std::string> drivers;
  if (has_disks) {
    drivers = disk_model_named(hardware.disk_model).drivers;
    drivers.emplace_back("ext4");
  }
  if (!hardware.network_card.empty()) {
    drivers.push_back(card_driver(hardware.network_card));
  }
  if (!is_x86(hardware.arch)) {
    drivers.emplace_back("virtio_console");
  }
  for (const std::string& driver : drivers) {
    if (driver.starts_with("virtio")) {
      drivers.insert(drivers.begin(), is_microvm(hardware) ? "virtio_mmio" : "virtio_pci");
      break;
    }
  }
  return drivers;
}

}  // namespace culprit::vm
