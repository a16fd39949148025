#include <fmt/format.h>
#include <sched.h>

#include "machine/machine.h"
#include "machine/translate.h"
#include "model/errors.h"
#include "vm/host/host_state.h"
#include "vm/host/process.h"
#include "vm/qemu/qemu_trials.h"

namespace culprit::run {
namespace {

void require_program(const std::string& name, std::string_view use, std::string_view package) {
  if (!vm::find_program(name)) {
    throw vm::SetupError(fmt::format("cannot find {}, which {}; install {}", name, use, package));
  }
}

void require_path(const std::filesystem::path& path, std::string_view setting) {
  if (!std::filesystem::exists(path)) {
    throw vm::SetupError(
        fmt::format("{} names {}, which does not exist; create it or correct the path", setting,
                    path.string()));
  }
}

/// Other builds may turn out to give a disk image, which brings its own programs.
bool surely_borrows_userland(const config::Settings& settings) {
  return settings.machine.kind == config::MachineKind::Qemu && !settings.machine.image &&
         settings.build && settings.build->system == config::System::Linux;
}

void check_workload(const config::Settings& settings, const config::Workload& workload) {
  const config::Machine& machine = settings.machine;
  for (const config::GuestFile& file : workload.files) {
    require_path(file.from, "workload.files");
  }
  if (workload.download && machine.kind == config::MachineKind::Command) {
    throw vm::SetupError(
        "culprit's download server cannot be reached from a rig; use machine.kind = \"qemu\", or "
        "write a workload that fetches from a server of your own");
  }
  const bool runs_here = settings.executor.kind == config::ExecutorKind::Local;
  if (runs_here &&
      (machine.kind == config::MachineKind::Host || surely_borrows_userland(settings))) {
    for (const std::string& program : workload.programs) {
      require_program(program, "the workload runs", "it, or put it on PATH");
    }
  }
}

void check_pin(const std::vector<unsigned>& pin) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  for (const unsigned cpu : pin) {
    // A CPU kept free by isolcpus= is outside the mask, yet can be asked for.
    if (!CPU_ISSET(cpu, &allowed) &&
        !std::filesystem::exists(fmt::format("/sys/devices/system/cpu/cpu{}", cpu))) {
      throw vm::SetupError(fmt::format(
          "machine.pin names CPU {}, which this host does not have; `lscpu` lists them", cpu));
    }
  }
}

std::string qemu_package(const std::string& arch) {
  if (vm::is_x86(arch)) {
    return "qemu-system-x86";
  }
  return arch == "aarch64" || arch == "arm" ? "qemu-system-arm" : "qemu-system";
}

void check_qemu(const config::Settings& settings) {
  config::Machine machine = settings.machine;
  for (const config::Workload& workload : settings.workloads) {
    machine = equipped_for(machine, workload);
  }
  vm::Hardware hardware = hardware_for(machine);
  require_program(hardware.program, "runs the guests",
                  qemu_package(machine.arch) + ", or name another in machine.qemu");
  if (surely_borrows_userland(settings)) {
    if (machine.arch != vm::host_architecture()) {
      throw vm::SetupError(
          fmt::format("this host's busybox cannot run on {}; name a system for it in machine.image",
                      machine.arch));
    }
    require_program("busybox", "is the guest's userland", "busybox-static");
  }
  if (machine.scratch_disk > 0 && machine.os == config::GuestOs::Linux) {
    require_program("mke2fs", "formats the scratch disk", "e2fsprogs");
  }
  if (hardware.kvm && !vm::kvm_works(hardware)) {
    throw vm::SetupError(
        "machine.accel is \"kvm\", but a trial guest does not run under KVM; make sure that you "
        "may "
        "open /dev/kvm (group kvm), or set it to \"tcg\"");
  }
  if (machine.accel == config::Accel::Auto && machine.cpu_model.starts_with("host")) {
    hardware.kvm = choose_accelerator(machine) == config::Accel::Kvm;
  }
  if (const auto objection = vm::qemu_objection(hardware, settings.file.parent_path())) {
    throw vm::SetupError("QEMU refuses the settings of [machine]; correct the one that it names" +
                         *objection);
  }
}

}  // namespace

void check_machine(const config::Settings& settings) {
  try {
    for (const config::Workload& workload : settings.workloads) {
      check_workload(settings, workload);
    }
    const bool is_qemu = settings.machine.kind == config::MachineKind::Qemu;
    if (is_qemu && settings.machine.image) {
      require_path(*settings.machine.image, "machine.image");
    }
    // On a cluster the tools are the nodes' business.
    if (settings.executor.kind == config::ExecutorKind::Local) {
      check_pin(settings.machine.pin);
      if (is_qemu) {
        check_qemu(settings);
      }
    }
  } catch (const vm::SetupError& mistake) {
    throw model::InputError(fmt::format("{}: {}", settings.file.string(), mistake.what()));
  }
}

config::Accel choose_accelerator(const config::Machine& machine) {
  if (machine.accel != config::Accel::Auto) {
    return machine.accel;
  }
  const vm::Hardware hardware = hardware_for(machine);
  const bool could_use_kvm = machine.kind == config::MachineKind::Qemu &&
                             !hardware.instruction_clock && vm::find_program(hardware.program);
  return could_use_kvm && vm::kvm_works(hardware) ? config::Accel::Kvm : config::Accel::Tcg;
}

}  // namespace culprit::run
