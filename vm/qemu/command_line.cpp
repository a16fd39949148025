#include "vm/qemu/command_line.h"

#include <fmt/format.h>

#include <initializer_list>
#include <utility>

#include "vm/image/disk_image.h"
#include "vm/spec/devices.h"

namespace culprit::vm {
namespace {

class QemuCommandLine {
 public:
  QemuCommandLine(const MachineSpec& machine, const Launch& launch)
      : machine_(machine), launch_(launch) {
    add({qemu_program(machine), "-nodefaults", "-no-user-config", "-no-reboot", "-display",
         "none"});
    if (launch.outlives_guest) {
      add({"-no-shutdown"});
    }
    add_processor();
    add_clock();
    add_ports();
    add_boot();
    add_disks();
    add_network();
    words_.insert(words_.end(), machine.qemu_args.begin(), machine.qemu_args.end());
  }

  std::vector<std::string> take() { return std::move(words_); }

 private:
  void add(std::initializer_list<std::string> words) { words_.insert(words_.end(), words); }

  std::string virtio_kind() const { return machine_.is_microvm() ? "device" : "pci"; }

  void add_device(const std::string& device) { add({"-device", device}); }

  void add_processor() {
    if (const std::string board = board_of(machine_); !board.empty()) {
      add({"-machine", board});
    }
    const char* emulator = launch_.plugin.empty() ? "tcg" : "tcg,thread=single";
    if (!launch_.plugin.empty()) {
      add({"-plugin", launch_.plugin});
    }
    add({"-accel", machine_.accel == Accel::Kvm ? "kvm" : emulator, "-smp",
         std::to_string(machine_.cpus), "-m", fmt::format("{}M", machine_.memory >> 20U)});
    if (machine_.accel == Accel::Kvm) {
      // Or the guest would charge the host's page faults to whoever first touches a page.
      add({"-mem-prealloc"});
    }
    if (const std::string model = cpu_model_of(machine_); !model.empty()) {
      add({"-cpu", model});
    }
  }

  void add_clock() {
    if (machine_.clock != Clock::Instructions) {
      return;
    }
    // Skipping idle time is what makes runs repeat exactly. But a guest that waits for the host,
    // for a disk or a login, would see minutes pass in an instant, and give up.
    const bool waits_for_host = !launch_.disks.empty() || !machine_.network_card.empty();
    add({"-icount",
         fmt::format("shift={},sleep={}", instruction_shift, waits_for_host ? "on" : "off"), "-rtc",
         "clock=vm,base=2024-01-01T00:00:00", "-seed", "1"});
  }

  void add_ports() {
    const std::string copy =
        launch_.markers.empty() ? "" : ",logappend=on,logfile=" + option_value(launch_.markers);
    if (!launch_.console.empty()) {
      add({"-chardev",
           "pipe,id=console,path=" + option_value(launch_.console) +
               (launch_.results_port.empty() ? copy : ""),
           "-serial", "chardev:console"});
    }
    if (!launch_.results_port.empty()) {
      add({"-chardev", "pipe,id=results,path=" + option_value(launch_.results_port) + copy});
      if (machine_.is_x86()) {
        add_device("isa-serial,chardev=results,index=1");
      } else {
        add_device("virtio-serial-" + virtio_kind());
        add_device("virtconsole,chardev=results");
      }
    }
    if (launch_.qmp_on_stdin) {
      add({"-chardev", "socket,id=control,fd=0", "-qmp", "chardev:control"});
    }
  }

  void add_boot() {
    words_.insert(words_.end(), launch_.firmware.begin(), launch_.firmware.end());
    if (!launch_.kernel.empty()) {
      add({"-kernel", launch_.kernel, "-append", launch_.kernel_arguments});
    } else if (machine_.is_x86() && !machine_.is_microvm()) {
      // Boot loaders expect a screen. With nothing to boot, the firmware resets and QEMU ends.
      add({"-vga", "std", "-boot", "reboot-timeout=0,strict=on"});
    }
    if (!launch_.initrd.empty()) {
      add({"-initrd", launch_.initrd});
    }
  }

  void add_disks() {
    const DiskModel& model = disk_model_of(machine_);
    if (launch_.disks.size() > model.most_disks) {
      throw SetupError(fmt::format(
          "the guest needs {} disks, culprit's own included, and machine.disk_model = \"{}\" takes "
          "{}; choose another",
          launch_.disks.size(), model.name, model.most_disks));
    }
    const std::size_t units = board_of(machine_).find("q35") == std::string::npos ? 2 : 1;
    const auto filled = [&](std::string_view device, std::size_t index) {
      return fmt::format(fmt::runtime(device), fmt::arg("virtio", virtio_kind()),
                         fmt::arg("index", index), fmt::arg("bus", index / units),
                         fmt::arg("unit", index % units));
    };
    if (!launch_.disks.empty() && !model.controller.empty()) {
      add_device(filled(model.controller, 0));
    }
    for (std::size_t index = 0; index < launch_.disks.size(); ++index) {
      const Disk& disk = launch_.disks[index];
      // By default a full host disk pauses the guest, which would look like a hang.
      add({"-drive", fmt::format("if=none,id=disk{},format={},cache={},werror=report,{}file={}",
                                 index, disk.format, disk.cache,
                                 disk.throwaway ? "snapshot=on," : "", option_value(disk.file))});
      add_device(fmt::format("{},drive=disk{}{}", filled(model.device, index), index,
                             index == 0 && launch_.kernel.empty() ? ",bootindex=1" : ""));
    }
  }

  void add_network() {
    if (machine_.network_card.empty()) {
      return;
    }
    std::string network = "user,id=network,restrict=on,ipv6=off";
    if (!launch_.download_server.empty()) {
      network += fmt::format(",guestfwd=tcp:{}:80-cmd:{}", download_address,
                             option_value(launch_.download_server));
    }
    add({"-netdev", network});
    const std::string& card = machine_.network_card;
    const bool has_boot_rom = !machine_.is_microvm() && !card.ends_with("isa");
    add_device(fmt::format("{},netdev=network{}",
                           card == "virtio" ? "virtio-net-" + virtio_kind() : card,
                           has_boot_rom ? ",romfile=" : ""));
  }

  const MachineSpec& machine_;
  const Launch& launch_;
  std::vector<std::string> words_;
};

std::string linux_console(const std::string& arch) {
  if (arch == "aarch64" || arch == "arm") {
    return "ttyAMA0";
  }
  return arch.starts_with("ppc") ? "hvc0" : "ttyS0";
}

}  // namespace

std::vector<std::string> qemu_arguments(const MachineSpec& machine, const Launch& launch) {
  return QemuCommandLine(machine, launch).take();
}

std::string qemu_program(const MachineSpec& machine) {
  return machine.qemu.empty() ? "qemu-system-" + machine.arch : machine.qemu;
}

std::string board_of(const MachineSpec& machine) {
  if (!machine.qemu_machine.empty()) {
    return machine.qemu_machine;
  }
  if (machine.is_x86()) {
    return "pc";
  }
  const bool has_virt =
      machine.arch == "aarch64" || machine.arch == "arm" || machine.arch.starts_with("riscv");
  return has_virt ? "virt" : "";
}

std::string cpu_model_of(const MachineSpec& machine) {
  if (!machine.cpu_model.empty()) {
    return machine.cpu_model;
  }
  if (machine.accel == Accel::Kvm) {
    return machine.is_x86() ? std::string(machine.system().kvm_cpu) : "host";
  }
  if (machine.arch == "x86_64") {
    // Without RDRAND, the first program that wants random bytes waits a second for them.
    return "qemu64,+rdrand";
  }
  return machine.arch == "aarch64" ? "cortex-a72" : "";
}

std::string base_kernel_arguments(const MachineSpec& machine) {
  const System& system = machine.system();
  return fmt::format(fmt::runtime(system.kernel_arguments),
                     fmt::arg("console", linux_console(machine.arch)),
                     fmt::arg("disk", first_disk_name(machine)))
      .append(machine.is_x86() ? system.x86_kernel_arguments : "");
}

std::string first_disk_device(const MachineSpec& machine, unsigned partition) {
  const std::string disk = fmt::format("/dev/{}", first_disk_name(machine));
  return partition == 0 ? disk
                        : fmt::format("{}{}{}", disk, disk.ends_with('1') ? "p" : "", partition);
}

std::string results_device(const MachineSpec& machine) {
  if (machine.is_x86()) {
    return "/dev/ttyS1";
  }
  return linux_console(machine.arch) == "hvc0" ? "/dev/hvc1" : "/dev/hvc0";
}

}  // namespace culprit::vm
