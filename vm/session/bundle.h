#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "vm/image/archives.h"
#include "vm/image/file_tree.h"
#include "vm/session/job.h"

// A job as the files that guest/session.sh reads, and its results from those that it writes.
namespace culprit::vm {

inline constexpr std::string_view guest_root = "/var/tmp/culprit";

/// Of a job's results, which can hold what `prepare` built.
inline constexpr std::size_t results_limit = std::size_t{1} << 30U;

/// What the session has to know about the machine.
struct Session {
  std::filesystem::path root = guest_root;
  Os os = Os::Linux;
  /// A rig is not thrown away: its network is left alone, and the job cleans up after itself.
  bool is_rig = false;
  bool has_network_card = false;
  bool has_scratch_disk = false;
  bool has_files_disk = false;
};

/// Scripts, settings, the preset and what was prepared: everything but the job's own files.
FileTree bundle_of(const Job& job, const Session& session);

FileTree tree_of(const std::vector<Placement>& files,
                 const std::filesystem::path& root = guest_root);

/// What stands in the first sector of the "job", "files" or "scratch" disk.
std::string disk_label(std::string_view role);

/// A line to type at a shell prompt, which finds the job's disk and starts the session. It can be
/// typed twice without harm, and fits the 255 bytes that a BSD terminal takes.
std::string launch_line(Os os, std::uint64_t bundle_bytes);

JobResult result_from(Members results);

}  // namespace culprit::vm
