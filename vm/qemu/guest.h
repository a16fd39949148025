#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "vm/qemu/qemu.h"
#include "vm/session/job.h"

namespace culprit::vm {

/// A system for QEMU to boot. With a disk, culprit logs in on its console. Without one, it boots an
/// initramfs that culprit assembles, around `initrd` if there is one and else around busybox.
struct Guest {
  Hardware hardware;
  Os os = Os::Linux;
  std::filesystem::path kernel;  ///< Each of these four may be empty.
  std::filesystem::path initrd;
  std::filesystem::path disk;
  std::filesystem::path modules;
  std::string kernel_arguments;
  std::uint64_t scratch_bytes = 0;
  std::string scratch_cache = "none";
  std::string user = "root";
  std::string password;
  std::chrono::milliseconds boot_timeout = std::chrono::minutes(5);
  /// The job's files as made by pack_files(), if takes_files_by_disk().
  std::filesystem::path packed_files;
  std::filesystem::path qmp_socket;

  /// If not, its programs and its libc are the host's.
  bool has_own_userland() const { return !disk.empty() || !initrd.empty(); }
  bool takes_files_by_disk() const { return !disk.empty() || scratch_bytes > 0; }
};

/// Boots a fresh guest, runs the job and ends the guest. Only Purpose::Install writes to its disk.
JobResult run_in_guest(const Guest& guest, const Job& job, const Site& site,
                       const TimingHooks& hooks = {});

/// Writes the files as a disk, which any number of guests can read at once.
void pack_files(const std::vector<Placement>& files, const std::filesystem::path& disk);

/// Makes a disk that starts as `base` and keeps only what is written to it.
void make_overlay(const std::filesystem::path& base, const std::filesystem::path& overlay);

}  // namespace culprit::vm
