#include <fmt/format.h>
#include <fmt/ranges.h>

#include "machine/machine.h"
#include "machine/translate.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/host/host_state.h"
#include "vm/host/process.h"
#include "vm/image/userland.h"
#include "vm/qemu/qemu_trials.h"

namespace culprit::run {
namespace {

bool runs_on_this_host(const config::Settings& settings) {
  return settings.executor.kind == config::ExecutorKind::Local;
}

bool may_borrow_userland(const config::Machine& machine) {
  return machine.kind == config::MachineKind::Qemu && machine.os == config::GuestOs::Linux &&
         !machine.image;
}

/// Of the program and the libraries that it loads.
std::string digest_of_program(const std::string& name) {
  if (!vm::find_program(name)) {
    return "not on this host";
  }
  vm::FileTree tree;
  vm::add_programs(tree, {name});
  vm::add_libraries(tree, tree);
  model::Facts files;
  for (const auto& [path, entry] : tree.entries()) {
    if (!entry.source.empty()) {
      files[support::digest_of_path(entry.source)];
    }
  }
  return support::digest_of_facts(files);
}

/// A setting that is left out is no fact, so a new setting starts no new series.
model::Facts without_empty(model::Facts facts) {
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

model::Facts qemu_facts(const config::Settings& settings) {
  const config::Machine& machine = settings.machine;
  const vm::Hardware hardware = hardware_for(machine);
  model::Facts facts{
      {"machine", "qemu"},
      {"architecture", machine.arch},
      {"accelerator", hardware.kvm ? "kvm" : "tcg"},
      {"clock", hardware.instruction_clock ? "instructions" : "real"},
      {"board", vm::board_of(hardware)},
      {"CPU model", vm::cpu_model_of(hardware)},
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
      {"QEMU", runs_on_this_host(settings) ? vm::qemu_version(hardware.program) : machine.qemu}};
  if (runs_on_this_host(settings) && may_borrow_userland(machine)) {
    facts["busybox"] = digest_of_program("busybox");
  }
  return facts;
}

}  // namespace

model::Facts machine_facts(const config::Settings& settings) {
  const config::Machine& machine = settings.machine;
  if (machine.kind == config::MachineKind::Command) {
    // The host only gives orders, and how the power is cycled changes no measurement.
    return without_empty({{"machine", "command"},
                          {"install hook", machine.rig.install},
                          {"boot hook", machine.rig.boot},
                          {"run hook", machine.rig.run}});
  }
  model::Facts facts = machine.kind == config::MachineKind::Qemu
                           ? qemu_facts(settings)
                           : model::Facts{{"machine", "host"}};
  facts["pinned to"] = fmt::to_string(fmt::join(machine.pin, ","));
  if (runs_on_this_host(settings)) {
    // Not its name, which a container changes at every start.
    facts["host CPU"] = vm::host_cpu_model();
    facts["host kernel"] = machine.kind == config::MachineKind::Host ? vm::host_kernel() : "";
  } else {
    facts["cluster"] = settings.executor.partition.empty()
                           ? "Slurm"
                           : "Slurm, partition " + settings.executor.partition;
  }
  return without_empty(facts);
}

model::Facts workload_facts(const config::Settings& settings, const config::Workload& workload) {
  const bool each_revision =
      !workload.prepare.empty() && workload.prepare_for == config::PrepareFor::EachRevision;
  model::Facts facts = without_empty({
      {"prepare", workload.prepare},
      {"prepare for", each_revision ? "each revision" : ""},
      {"setup", workload.setup},
      {"command", workload.command},
      {"check", workload.check},
      {"warm-ups", workload.warmups > 0 ? std::to_string(workload.warmups) : ""},
  });
  for (const auto& [name, value] : workload.env) {
    facts["variable " + name] = value;
  }
  for (const auto& [name, text] : workload.preset_files) {
    facts["preset file " + name] = support::digest_of_bytes(text);
  }
  for (const config::GuestFile& file : workload.files) {
    facts["file " + file.to.string()] += support::digest_of_path(file.from);
  }
  if (settings.machine.kind == config::MachineKind::Host || may_borrow_userland(settings.machine)) {
    for (const std::filesystem::path program : workload.programs) {
      facts["program " + program.filename().string()] =
          runs_on_this_host(settings) ? digest_of_program(program) : "the node's";
    }
  }
  if (workload.download) {
    facts["download"] = fmt::format("{} bytes at {} bit/s", workload.download->bytes,
                                    workload.download->bits_per_second);
  }
  return facts;
}

bool workload_sees_commit(const config::Machine& machine) {
  return machine.kind != config::MachineKind::Qemu;
}

std::string describe(const config::Machine& machine) {
  if (machine.kind == config::MachineKind::Command) {
    return "a rig driven by commands";
  }
  const std::string pinned =
      machine.pin.empty() ? ""
                          : fmt::format(", pinned to host CPU {}", fmt::join(machine.pin, ","));
  if (machine.kind == config::MachineKind::Host) {
    return "the host, with no guest" + pinned;
  }
  std::string accelerator = machine.accel == config::Accel::Kvm ? "KVM" : "TCG";
  if (machine.clock == config::Clock::Instructions) {
    accelerator += ", instruction clock";
  } else if (machine.accel == config::Accel::Auto) {
    accelerator = "KVM if it works";
  }
  return fmt::format("QEMU {} ({}), {}, {}{}{}", machine.arch, accelerator,
                     support::count_of(machine.cpus, "CPU"), support::format_size(machine.memory),
                     machine.network_card.empty() ? "" : ", " + machine.network_card + " card",
                     pinned);
}

}  // namespace culprit::run
