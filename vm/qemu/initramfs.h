#pragma once

#include <filesystem>
#include <string>

#include "vm/image/file_tree.h"
#include "vm/qemu/guest.h"

namespace culprit::vm {

/// The names of the Linux modules that the guest needs before it can reach its own.
std::string needed_modules(const Guest& guest);

/// Writes and returns all of a guest without a disk. Throws SetupError if it cannot be had or would
/// not fit.
FileTree write_session_initramfs(const Guest& guest, const Session& session, const FileTree& bundle,
                                 const std::filesystem::path& file);

/// For a Linux kernel with modules: loads those for the root disk and its `file_system`, mounts
/// Guest::modules_disk, and starts the system. False, with nothing written, if there is no need.
bool write_driver_initramfs(const Guest& guest, const std::string& file_system,
                            const std::filesystem::path& file);

/// Whether culprit's own init can come before the system on the guest's disk.
bool can_start_disk(const Guest& guest);

}  // namespace culprit::vm
