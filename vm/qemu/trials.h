#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "vm/qemu/command_line.h"

// Short runs of QEMU that ask it what it can do.
namespace culprit::vm {

/// Boots a few instructions under KVM and waits for their output. /dev/kvm proves nothing: it may
/// open without error while no guest ever runs.
bool kvm_works(MachineSpec machine, std::chrono::milliseconds patience = std::chrono::seconds(3));

/// What QEMU has against this machine, if anything: an unknown CPU model, card or argument.
std::optional<std::string> qemu_objection(const MachineSpec& machine,
                                          const std::filesystem::path& folder);

/// The first line of `PROGRAM --version`.
std::string qemu_version(const std::string& program);

}  // namespace culprit::vm
