#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "vm/qemu/qemu.h"

// Short runs of QEMU that ask it what it can do.
namespace culprit::vm {

/// Boots a few instructions under KVM and waits for their output. /dev/kvm proves nothing: it may
/// open without error while no guest ever runs.
bool kvm_works(Hardware hardware, std::chrono::milliseconds patience = std::chrono::seconds(3));

/// What QEMU has against this hardware, if anything: an unknown CPU model, card or argument.
std::optional<std::string> qemu_objection(const Hardware& hardware,
                                          const std::filesystem::path& folder);

/// The first line of `PROGRAM --version`.
std::string qemu_version(const std::string& program);

}  // namespace culprit::vm
