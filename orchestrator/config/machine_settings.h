#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "vm/spec/machine_spec.h"

namespace culprit::config {

using vm::Accel;
using vm::Clock;

enum class MachineKind { Qemu, Host, Command, Ssh };

/// Where a guest's programs come from, if not from busybox or a disk image.
struct RootSource {
  std::filesystem::path tree;      ///< A folder or a tar archive, in place of all the rest.
  std::set<std::string> packages;  ///< With those that the workloads ask for.
  std::string distribution;        ///< These two are empty for the default.
  std::string mirror;
  std::string edition;  ///< Any text; another one has the packages fetched again.

  bool exists() const { return !tree.empty() || !packages.empty(); }
};

/// Machines that are reached over ssh, and booted into each kernel.
struct Lab {
  std::vector<std::string> hosts;  ///< A run takes the first.
  std::filesystem::path ssh_config;
  std::string boot_method = "auto";
  /// What the machines say of themselves. Filled in once for a command that measures, since a
  /// machine that is rebooting cannot be asked.
  std::map<std::string, std::string> identity;
};

/// [machine]. Its `os` is by default that of build.system.
struct Machine : vm::MachineSpec {
  MachineKind kind = MachineKind::Qemu;
  RootSource root;
  Lab lab;
  bool share_boots = false;

  /// If so, the kernel must have drivers for QEMU's devices.
  bool is_qemu_guest() const { return kind == MachineKind::Qemu; }
  bool is_lab() const { return kind == MachineKind::Ssh; }
  /// If so, builds are for the host's architecture, whatever `arch` says.
  bool is_this_host() const { return kind == MachineKind::Host; }
};

}  // namespace culprit::config
