#pragma once

#include <optional>
#include <string>

#include "vm/qemu/command_line.h"

// Short runs of QEMU that ask it what it can do.
namespace culprit::vm {

/// Boots a few instructions under KVM and waits for their output. /dev/kvm proves nothing: it may
/// open without error while no guest ever runs. If the settings ask for KVM it waits two minutes,
/// and else many times as long as this host now needs to emulate the same guest.
bool kvm_works(const MachineSpec& machine);

/// What QEMU has against this machine, if anything: an unknown CPU model, card or argument.
std::optional<std::string> qemu_objection(const MachineSpec& machine,
                                          const std::filesystem::path& folder);

/// Writes culprit's plugin into `folder`, under the name that suits this QEMU. Nothing if none
/// does.
std::optional<std::filesystem::path> write_plugin(const MachineSpec& machine,
                                                  const std::filesystem::path& folder);
bool loads_plugin(const MachineSpec& machine);

/// The first line of `PROGRAM --version`.
std::string qemu_version(const std::string& program);

}  // namespace culprit::vm
