#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include <re2/re2.h>

#include "config/quantities.h"
#include "config/sections.h"
#include "vm/host/host_state.h"
#include "vm/spec/devices.h"

namespace culprit::config {
namespace {

/// One of QEMU's names, all of which are in lower case.
std::string qemu_name(const Value& value) { return boost::to_lower_copy(value.word()); }

void read_emulator(Table& table, Machine& machine) {
  table.read("accel", machine.accel,
             {{"auto", Accel::Auto}, {"kvm", Accel::Kvm}, {"tcg", Accel::Tcg}});
  table.read("clock", machine.clock,
             {{"real", Clock::Real}, {"instructions", Clock::Instructions}});
  table.read("arch", machine.arch, qemu_name);
  // As Debian and the BSDs spell them.
  if (machine.arch == "amd64" || machine.arch == "arm64") {
    machine.arch = machine.arch == "amd64" ? "x86_64" : "aarch64";
  }
  table.read("qemu", machine.qemu, &Value::program);
  table.read("qemu_machine", machine.qemu_machine);
  table.read("qemu_args", machine.qemu_args);
  table.read(
      "firmware", machine.firmware,
      {{"auto", vm::Firmware::Auto}, {"bios", vm::Firmware::Bios}, {"uefi", vm::Firmware::Uefi}});
  table.read("kernel_args", machine.kernel_args);
}

void read_hardware(Table& table, Machine& machine) {
  table.read("cpus", machine.cpus, 1, 4096);
  table.read("cpu_model", machine.cpu_model);
  if (const auto memory = table.get("memory")) {
    machine.memory = memory->size();
    if (machine.memory < std::uint64_t{8} << 20U) {
      memory->refuse(R"(no guest boots in so little. Write a size with its unit, like "512M".)");
    }
  }
  table.read("image", machine.image, &Value::existing_path);
  Choices<std::string> models;
  for (const vm::DiskModel& model : vm::disk_models()) {
    models.emplace_back(model.name, model.name);
  }
  table.read("disk_model", machine.disk_model, models);
  table.read("network_card", machine.network_card, qemu_name);
  if (const auto scratch = table.get("scratch_disk")) {
    machine.scratch_disk = scratch->size();
    if (machine.scratch_disk > 0 && machine.scratch_disk < std::uint64_t{1} << 20U) {
      scratch->refuse(R"(no file system fits in so little. Write a size like "2G".)");
    }
  }
  table.read("scratch_cache", machine.scratch_cache,
             {{"none", "none"},
              {"writeback", "writeback"},
              {"writethrough", "writethrough"},
              {"directsync", "directsync"},
              {"unsafe", "unsafe"}});
}

void read_root(Table& table, RootSource& root) {
  read_packages(table, "packages", root.packages);
  if (const auto distribution = table.get("distribution")) {
    root.distribution = boost::to_lower_copy(distribution->word());
    if (!RE2::FullMatch(root.distribution, R"([a-z][\w.-]*)")) {
      distribution->refuse(
          R"(this is no release's name. Write one like "bookworm" or "unstable".)");
    }
  }
  table.read("mirror", root.mirror);
  table.read("packages_edition", root.edition);
  if (const auto tree = table.get("root")) {
    root.tree = tree->existing_path();
    table.refuse_any_of({"packages", "distribution", "mirror", "packages_edition"},
                        "nothing is installed into a `root` of your own. Remove one of the two.");
  }
}

void read_lab(Table& table, Machine& machine) {
  Lab& lab = machine.lab;
  for (const Value& host : table.list("host")) {
    if (!RE2::FullMatch(host.word(), R"(\w[\w.@:%-]*)")) {
      host.refuse(
          R"(this is not one machine's name. Write it as for ssh, like "root@lab1"; a port belongs in ssh's config.)");
    }
    if (std::ranges::count(lab.hosts, host.word()) > 0) {
      host.refuse("this machine stands here twice. Remove one.");
    }
    lab.hosts.push_back(host.word());
  }
  table.read("ssh_config", lab.ssh_config, &Value::existing_path);
  table.read(
      "boot_method", lab.boot_method,
      {{"auto", "auto"}, {"kexec", "kexec"}, {"grub", "grub"}, {"systemd-boot", "systemd-boot"}});
  if (!machine.is_lab()) {
    table.refuse_any_of({"host", "ssh_config", "boot_method"},
                        R"(this needs kind = "ssh". Add that, or remove this.)");
  } else if (machine.os != vm::Os::Linux) {
    table.refuse_any_of(
        {"kind"}, R"(culprit installs only Linux over ssh. Use kind = "command", with hooks.)");
  }
}

std::vector<unsigned> pinned_cpus(Table& table) {
  std::vector<unsigned> pinned;
  for (const Value& element : table.list("pin")) {
    const auto cpus = parse_cpu_list(element.text());
    if (!cpus) {
      element.refuse(R"(this is not a list of CPUs. Write one like [2, 3] or "2-5".)");
    }
    pinned.insert(pinned.end(), cpus->begin(), cpus->end());
  }
  std::ranges::sort(pinned);
  pinned.erase(std::ranges::unique(pinned).begin(), pinned.end());
  return pinned;
}

void check_machine(Table& table, const Machine& machine) {
  if (machine.kind != MachineKind::Qemu) {
    const std::string needs_qemu = R"(this needs kind = "qemu". Remove it, or change the kind.)";
    table.refuse_any_of(
        {"qemu", "qemu_machine", "qemu_args", "cpus", "cpu_model", "memory", "image", "disk_model",
         "network_card", "scratch_disk", "scratch_cache", "user", "password", "firmware",
         "packages", "root", "distribution", "mirror", "packages_edition"},
        needs_qemu);
    if (!machine.is_lab()) {
      table.refuse_any_of({"kernel_args"}, needs_qemu);
    }
    if (machine.clock == Clock::Instructions) {
      table.refuse_any_of({"clock"}, needs_qemu);
    }
    if (machine.accel == Accel::Kvm) {
      table.refuse_any_of({"accel"}, needs_qemu);
    }
  }
  if (machine.image || machine.os != vm::Os::Linux) {
    table.refuse_any_of({"packages", "root"},
                        machine.image ? "an `image` has its own programs. Remove one of the two."
                                      : "this is for a Linux guest. Remove it.");
  }
  if (machine.is_lab() && machine.lab.hosts.empty()) {
    table.refuse(R"(kind = "ssh" needs the machine's name. Add host = "root@lab1", or the like.)");
  }
  if (machine.is_lab()) {
    table.refuse_any_of({"pin"},
                        "this names the host's CPUs. Use taskset in the workload's command.");
  }
  if (machine.share_boots && machine.kind == MachineKind::Host) {
    table.refuse_any_of({"share_boots"}, "nothing boots on the host. Remove this.");
  }
  if (machine.kind != MachineKind::Command) {
    const std::string needs_rig =
        R"(this is a hook of your own rig. Add kind = "command", or remove it.)";
    table.refuse_any_of({"install", "boot", "verify", "run"}, needs_rig);
    if (!machine.is_lab()) {
      table.refuse_any_of({"power_cycle", "console"}, needs_rig);
    }
  } else if (machine.rig.run.empty()) {
    table.refuse(R"(kind = "command" needs a way to run the workload. Add )"
                 R"(run = 'ssh root@board "$CULPRIT_COMMAND"', or the like.)");
  }
  if (machine.clock == Clock::Instructions && machine.accel == Accel::Kvm) {
    table.refuse_any_of({"clock"}, R"(KVM cannot count instructions. Set accel = "tcg", or )"
                                   R"(clock = "real".)");
  }
}

}  // namespace

void read_packages(Table& table, const std::string& key, std::set<std::string>& packages) {
  static const RE2 package(R"([a-z0-9][a-z0-9+.-]*(?:[=/][\w.+:~-]+)?)");
  for (const Value& entry : table.list(key)) {
    const std::string name = boost::to_lower_copy(entry.word());
    if (!RE2::FullMatch(name, package)) {
      entry.refuse(R"(this is not one package's name. Write a list like ["gcc", "libc6-dev"].)");
    }
    packages.insert(name);
  }
}

Machine parse_machine(Table table, const std::optional<Build>& build) {
  Machine machine;
  table.read("kind", machine.kind,
             {{"qemu", MachineKind::Qemu},
              {"host", MachineKind::Host},
              {"command", MachineKind::Command},
              {"ssh", MachineKind::Ssh}});
  const bool builds_system = build && build->system;
  machine.os = builds_system ? *build->system : vm::Os::Linux;
  Choices<vm::Os> systems;
  for (const vm::System& system : vm::systems()) {
    systems.emplace_back(system.name, system.os);
  }
  table.read("os", machine.os, systems);
  if (builds_system && machine.os == vm::Os::Linux && !table.get("image")) {
    machine.arch = vm::host_architecture();  // Such a guest runs the host's programs.
  }
  read_emulator(table, machine);
  read_hardware(table, machine);
  read_root(table, machine.root);
  table.read("share_boots", machine.share_boots);
  machine.pin = pinned_cpus(table);
  table.read("user", machine.user);
  table.read("password", machine.password);
  table.read("boot_timeout", machine.boot_timeout, &Value::duration);
  table.read("install", machine.rig.install);
  table.read("boot", machine.rig.boot);
  table.read("verify", machine.rig.verify);
  table.read("run", machine.rig.run);
  table.read("power_cycle", machine.rig.power_cycle);
  table.read("console", machine.rig.console);
  read_lab(table, machine);
  table.refuse_unknown_keys();

  check_machine(table, machine);
  if (builds_system && machine.os != *build->system) {
    table.refuse_any_of({"os"}, "this is not the system that build.system builds. Remove it.");
  }
  return machine;
}

}  // namespace culprit::config
