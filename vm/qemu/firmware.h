#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "vm/spec/machine_spec.h"

namespace culprit::vm {

/// QEMU's arguments for the UEFI firmware that the distribution describes in its firmware folder,
/// with variables that last for one boot. Throws SetupError if none is installed.
std::vector<std::string> uefi_arguments(
    const MachineSpec& machine, const std::filesystem::path& folder = "/usr/share/qemu/firmware");

}  // namespace culprit::vm
