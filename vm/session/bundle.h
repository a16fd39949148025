#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "vm/image/archives.h"
#include "vm/image/file_tree.h"
#include "vm/session/session.h"

// A session as the files that guest/session.sh reads, and its results from those that it writes.
namespace culprit::vm {

inline constexpr std::string_view guest_root = "/var/tmp/culprit";

/// Of a session's results, which can hold what `prepare` built.
inline constexpr std::size_t results_limit = std::size_t{1} << 30U;

/// What the scripts have to know about the machine.
struct BundleTarget {
  const MachineSpec& machine;
  std::filesystem::path root = guest_root;
  /// A rig is not thrown away: its network is left alone, and the session cleans up after itself.
  bool is_rig = false;
  bool has_files_disk = false;
  bool has_root = false;  ///< See Guest::root.
};

/// Scripts, settings, the preset and what was prepared: everything but the workload's own files.
FileTree bundle_of(const Session& session, const BundleTarget& target);

FileTree tree_of(const std::vector<GuestFile>& files,
                 const std::filesystem::path& root = guest_root);

/// What stands in the first sector of the "session", "files" or "scratch" disk.
std::string disk_label(std::string_view role);

/// A line to type at a shell prompt, which finds the session's disk and starts the session. It can
/// be typed twice without harm, and fits the 255 bytes that a BSD terminal takes.
std::string launch_line(Os os, std::uint64_t bundle_bytes);

SessionResult result_from(Members results, const Session& session);

}  // namespace culprit::vm
