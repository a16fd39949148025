#pragma once

#include "machine/machine.h"
#include "vm/qemu/guest.h"

// From an artifact to a guest that can boot, by way of the cache.
namespace culprit::machine {

/// With the card and the disk that a workload needs, where the settings name none.
vm::MachineSpec equipped_for(vm::MachineSpec machine, const vm::WorkloadSpec& workload);

/// Throws model::InputError if the artifact holds nothing to boot.
void require_bootable(const std::filesystem::path& artifact);

/// Throws as require_bootable() does, and model::HostError.
vm::Guest guest_for(const config::Settings& settings, const RunRequest& request,
                    const vm::SessionFolders& folders);

}  // namespace culprit::machine
