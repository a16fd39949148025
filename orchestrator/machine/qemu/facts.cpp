#include <fmt/format.h>
#include <fmt/ranges.h>

#include "machine/conditions.h"
#include "machine/host_tools.h"
#include "machine/own_versions.h"
#include "machine/qemu/guest_root.h"
#include "machine/qemu/qemu_machine.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/host/host_state.h"
#include "vm/qemu/trials.h"

namespace culprit::machine {
namespace {

model::Facts own_guest_settings(const vm::MachineSpec& machine) {
  const vm::System& system = machine.system();
  // Other guests take other paths through the scripts.
  const bool runs_helpers = system.is_like_host && machine.arch == vm::host_architecture();
  const bool gets_modules = system.is_like_host && machine.image;
  return {{"culprit's pinning", machine.pin.size() > 1 ? "each CPU apart" : ""},
          {"culprit's modules", gets_modules ? "mounted in the image" : ""},
          {"culprit's addresses", machine.fixes_user_addresses() ? "not random" : ""},
          own_version::fact("kernel arguments", own_version::kernel_arguments),
          own_version::fact("QEMU arguments", machine.accel == config::Accel::Kvm
                                                  ? own_version::kvm_arguments
                                                  : own_version::emulator_arguments),
          own_version::fact("scripts", runs_helpers ? own_version::scripts
                                                    : own_version::scripts_without_helpers)};
}

}  // namespace

model::Facts QemuMachine::own_facts() const {
  const config::Machine& machine = spec();
  model::Facts facts{
      {"machine", "qemu"},
      {"architecture", machine.arch},
      {"accelerator", machine.accel == config::Accel::Kvm ? "kvm" : "tcg"},
      {"clock", machine.clock == config::Clock::Instructions ? "instructions" : "real"},
      {"board", vm::board_of(machine)},
      {"CPU model", vm::cpu_model_of(machine)},
      {"CPUs", std::to_string(machine.cpus)},
      {"memory", fmt::format("{} MiB", machine.memory >> 20U)},
      {"kernel arguments", machine.kernel_args},
      {"QEMU arguments", fmt::to_string(fmt::join(machine.qemu_args, " "))},
      {"disk model", machine.disk_model},
      {"network card", machine.network_card},
      {"scratch disk",
       machine.scratch_disk > 0 ? fmt::format("{} bytes", machine.scratch_disk) : ""},
      {"scratch cache", machine.scratch_cache},
      {"user", machine.user},
      {"image", machine.image ? support::digest_of_path(*machine.image) : ""},
      {"QEMU", runs_here() ? vm::qemu_version(vm::qemu_program(machine)) : machine.qemu}};
  if (runs_here() && may_use_host_programs()) {
    facts["busybox"] = digest_of_program("busybox");
  }
  if (machine.root.exists()) {
    facts["root"] = guest_root_of(settings()).digest;
  }
  if (machine.firmware != vm::Firmware::Auto) {
    facts["firmware"] = machine.firmware == vm::Firmware::Uefi ? "uefi" : "bios";
  }
  // These set what it costs to leave the guest, and which mitigations the guest chooses.
  if (runs_here() && machine.accel == config::Accel::Kvm) {
    facts["host kernel"] = vm::host_kernel();
    facts["host microcode"] = vm::host_microcode();
  }
  facts.merge(host_facts());
  facts.merge(own_guest_settings(machine));
  return facts;
}

std::string QemuMachine::description() const {
  const config::Machine& machine = spec();
  std::string accelerator = machine.accel == config::Accel::Kvm ? "KVM" : "TCG";
  if (machine.clock == config::Clock::Instructions) {
    accelerator += ", instruction clock";
  } else if (machine.accel == config::Accel::Auto) {
    accelerator = "KVM if it works";
  }
  return fmt::format("QEMU {} ({}), {}, {}{}{}", machine.arch, accelerator,
                     support::count_of(machine.cpus, "CPU"), support::format_size(machine.memory),
                     machine.network_card.empty() ? "" : ", " + machine.network_card + " card",
                     pin_description());
}

std::vector<std::string> QemuMachine::noise_sources() const {
  if (spec().clock == config::Clock::Instructions) {
    return {};
  }
  std::vector<std::string> sources = host_noise_sources();
  if (!spec().pin.empty() && spec().pin.size() < spec().cpus) {
    sources.push_back(
        fmt::format("The guest's {} CPUs take turns on {} of the host's. Name more in machine.pin.",
                    spec().cpus, spec().pin.size()));
  }
  return sources;
}

}  // namespace culprit::machine
