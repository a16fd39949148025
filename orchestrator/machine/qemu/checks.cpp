#include <fmt/format.h>

#include <algorithm>

#include "machine/host_tools.h"
#include "machine/qemu/guest_parts.h"
#include "machine/qemu/guest_root.h"
#include "machine/qemu/qemu_machine.h"
#include "vm/host/host_state.h"
#include "vm/host/process.h"
#include "vm/qemu/trials.h"

namespace culprit::machine {
namespace {

std::string qemu_package(const vm::MachineSpec& machine) {
  if (machine.is_x86()) {
    return "qemu-system-x86";
  }
  return machine.arch == "aarch64" || machine.arch == "arm" ? "qemu-system-arm" : "qemu-system";
}

/// Other builds may turn out to give a disk image, which brings its own programs.
void check_borrowed_userland(const config::Settings& settings) {
  if (!settings.machine.root.exists()) {
    if (settings.machine.image || !settings.build || settings.build->system != vm::Os::Linux) {
      return;
    }
    require_workload_programs(settings);
  }
  if (settings.machine.arch != vm::host_architecture()) {
    throw vm::SetupError(
        fmt::format("this host's busybox cannot run on {}; name a system for it in machine.image",
                    settings.machine.arch));
  }
  require_program("busybox", "is the guest's userland", "busybox-static");
}

void make_root_if_any(const config::Settings& settings) {
  if (settings.machine.root.exists()) {
    guest_root_of(settings);
  }
}

}  // namespace

void QemuMachine::check_setup() const {
  vm::MachineSpec machine = spec();
  if (machine.image) {
    require_path(*machine.image, "machine.image");
  }
  if (machine.system().disk_patterns.empty() &&
      !std::ranges::all_of(settings().workloads,
                           [](const auto& workload) { return workload.console.has_value(); })) {
    throw vm::SetupError(fmt::format(
        R"(culprit cannot log in to machine.os = "{}". Say in each workload what the console )"
        R"(shows, as in console = {{ ready = '\$ $' }})",
        machine.system().name));
  }
  if (!runs_here()) {
    if (machine.clock == config::Clock::Real && machine.accel == config::Accel::Auto) {
      throw vm::SetupError(
          R"(a trial boot here says nothing of the cluster's nodes. Set accel = "kvm" or "tcg" )"
          "under [machine]");
    }
    make_root_if_any(settings());
    return;
  }
  for (const config::Workload& workload : settings().workloads) {
    machine = equipped_for(machine, workload);
  }
  check_borrowed_userland(settings());
  require_program(vm::qemu_program(machine), "runs the guests",
                  qemu_package(machine) + ", or name another in machine.qemu");
  if (machine.scratch_disk > 0 && machine.system().is_like_host) {
    require_program("mke2fs", "formats the scratch disk", "e2fsprogs");
  }
  if (machine.accel == config::Accel::Kvm && !vm::kvm_works(machine)) {
    throw vm::SetupError(
        "machine.accel is \"kvm\", but a trial guest does not run under KVM; make sure that you "
        "may open /dev/kvm (group kvm), or set it to \"tcg\"");
  }
  if (machine.cpu_model.starts_with("host")) {
    machine.accel = choose_accelerator();
  }
  if (const auto objection = vm::qemu_objection(machine, settings().file.parent_path())) {
    throw vm::SetupError("QEMU refuses the settings of [machine]; correct the one that it names" +
                         *objection);
  }
  make_root_if_any(settings());
}

void QemuMachine::check_artifact(const std::filesystem::path& folder) const {
  require_bootable(folder);
}

config::Accel QemuMachine::choose_accelerator() const {
  if (spec().accel != config::Accel::Auto) {
    return spec().accel;
  }
  const bool could_use_kvm =
      spec().clock == config::Clock::Real &&
      std::ranges::none_of(settings().workloads, &config::Workload::counts_instructions) &&
      vm::find_program(vm::qemu_program(spec()));
  return could_use_kvm && vm::kvm_works(spec()) ? config::Accel::Kvm : config::Accel::Tcg;
}

}  // namespace culprit::machine
