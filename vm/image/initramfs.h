#pragma once

#include <filesystem>

#include "vm/image/file_tree.h"
#include "vm/qemu/guest.h"

namespace culprit::vm {

/// All of a guest without a disk. Throws SetupError if it cannot be had or would not fit.
void write_job_initramfs(const Guest& guest, const Job& job, const FileTree& bundle,
                         const std::filesystem::path& file);

/// For a Linux kernel whose drivers for the root disk are modules: loads them, and starts the
/// system on the disk. False, with nothing written, if the guest needs no such help.
bool write_driver_initramfs(const Guest& guest, const std::filesystem::path& file);

}  // namespace culprit::vm
