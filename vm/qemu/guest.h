#pragma once

#include <filesystem>
#include <vector>

#include "vm/session/session.h"

namespace culprit::vm {

/// A system for QEMU to boot. With a disk, culprit logs in on its console. Without one, it boots an
/// initramfs that culprit assembles, around `initrd` if there is one and else around busybox. For a
/// workload on the console alone it does neither.
struct Guest {
  MachineSpec machine;
  std::filesystem::path kernel;  ///< Each of these paths may be empty.
  std::filesystem::path initrd;
  std::filesystem::path disk;
  std::vector<std::filesystem::path> more_disks;
  /// In place of `disk`: programs for the workload to run among, from make_root_disk().
  std::filesystem::path root;
  std::filesystem::path modules;  ///< As left by index_modules().
  /// The same as a disk, for a system that lacks this kernel's modules.
  std::filesystem::path modules_disk;
  /// The workload's files as made by pack_files(), if takes_files_by_disk().
  std::filesystem::path packed_files;

  /// If not, its programs and its libc are the host's.
  bool has_own_userland() const { return !disk.empty() || !initrd.empty() || !root.empty(); }
  bool takes_files_by_disk() const {
    return !disk.empty() || !root.empty() || machine.scratch_disk > 0;
  }
  bool uses_disks() const { return takes_files_by_disk() || !more_disks.empty(); }
};

/// Boots a fresh guest for the session, and ends it. Only Purpose::Install writes to its disk.
SessionResult run_in_guest(const Guest& guest, const Session& session);

/// Makes Guest::modules_disk from Guest::modules.
void pack_modules(const std::filesystem::path& modules, const std::filesystem::path& disk);

/// Writes the files as a disk, which any number of guests can read at once.
void pack_files(const std::vector<GuestFile>& files, const std::filesystem::path& disk);

}  // namespace culprit::vm
