#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace culprit::vm {

/// A host file or folder and its path on the machine; a relative one lies in the working folder.
struct GuestFile {
  std::filesystem::path from;
  std::filesystem::path to;
};

/// A file that culprit serves from the host; the guest finds it at $CULPRIT_DOWNLOAD_URL.
struct Download {
  std::uint64_t bytes = 0;
  double bits_per_second = 0;  ///< 0 for no limit.
};

/// What a machine needs to know of a workload.
struct WorkloadSpec {
  std::string prepare;  ///< Fills $CULPRIT_PREPARED, which is cached and which the others can read.
  std::string setup;
  std::string command;
  std::string check;  ///< Gets the command's output in the files $CULPRIT_STDOUT, $CULPRIT_STDERR.
  unsigned warmups = 0;
  std::chrono::milliseconds timeout = std::chrono::hours(2);  ///< Of each of those by itself.
  std::vector<GuestFile> files;
  std::vector<std::string> programs;  ///< Host programs that an initramfs guest gets.
  /// The preset's files by relative path; the commands find them in $CULPRIT_PRESET.
  std::map<std::string, std::string> preset_files;
  std::map<std::string, std::string> env;
  std::optional<Download> download;
};

}  // namespace culprit::vm
