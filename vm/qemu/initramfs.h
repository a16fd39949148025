#pragma once

#include <filesystem>

#include "vm/image/file_tree.h"
#include "vm/qemu/guest.h"

namespace culprit::vm {

/// The names of the Linux modules that the guest needs before it can reach its own.
std::string needed_modules(const Guest& guest);

/// All of a guest without a disk. Throws SetupError if it cannot be had or would not fit.
void write_session_initramfs(const Guest& guest, const Session& session, const FileTree& bundle,
                             const std::filesystem::path& file);

/// For a Linux kernel whose drivers for the root disk are modules: loads them, and starts the
/// system on the disk. False, with nothing written, if the guest needs no such help.
bool write_driver_initramfs(const Guest& guest, const std::filesystem::path& file);

}  // namespace culprit::vm
