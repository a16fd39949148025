#pragma once

#include "vm/spec/machine_spec.h"

namespace culprit::config {

using vm::Accel;
using vm::Clock;

enum class MachineKind { Qemu, Host, Command };

/// [machine]. Its `os` is by default that of build.system.
struct Machine : vm::MachineSpec {
  MachineKind kind = MachineKind::Qemu;

  /// If so, the kernel must have drivers for QEMU's devices.
  bool is_qemu_guest() const { return kind == MachineKind::Qemu; }
  /// If so, builds are for the host's architecture, whatever `arch` says.
  bool is_this_host() const { return kind == MachineKind::Host; }
};

}  // namespace culprit::config
