#pragma once

#include <filesystem>
#include <vector>

#include "vm/session/session.h"

namespace culprit::vm {

/// A system for QEMU to boot. With a disk, culprit logs in on its console. Without one, it boots an
/// initramfs that culprit assembles, around `initrd` if there is one and else around busybox.
struct Guest {
  MachineSpec machine;
  std::filesystem::path kernel;  ///< Each of these paths may be empty.
  std::filesystem::path initrd;
  std::filesystem::path disk;
  std::filesystem::path modules;  ///< As left by index_modules().
  /// The workload's files as made by pack_files(), if uses_disks().
  std::filesystem::path packed_files;
  std::filesystem::path qmp_socket;

  /// If not, its programs and its libc are the host's.
  bool has_own_userland() const { return !disk.empty() || !initrd.empty(); }
  bool uses_disks() const { return !disk.empty() || machine.scratch_disk > 0; }
};

/// Boots a fresh guest for the session, and ends it. Only Purpose::Install writes to its disk.
SessionResult run_in_guest(const Guest& guest, const Session& session,
                           const TimingHooks& hooks = {});

/// Writes the files as a disk, which any number of guests can read at once.
void pack_files(const std::vector<GuestFile>& files, const std::filesystem::path& disk);

}  // namespace culprit::vm
