#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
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

/// For a guest with no shell: regular expressions for lines of its console. Any may be empty.
struct Console {
  std::string ready;    ///< It waits for a line to be typed.
  std::string until;    ///< The command is over. By default that is when it is ready again.
  std::string failure;  ///< The run has failed.
};

/// The time between the first line that shows `from` and the next that shows `to`. They default to
/// the guest's start, and to when it is ready for the workload.
struct Interval {
  std::string from;
  std::string to;
};

/// A run's standard error ends with "PREFIX NAME: SECONDS" for each interval.
inline constexpr std::string_view interval_prefix = "culprit-interval ";

/// Likewise "PREFIX NAME: COUNT", for a workload that counts instructions.
inline constexpr std::string_view count_prefix = "culprit-count ";

/// What a machine needs to know of a workload.
struct WorkloadSpec {
  std::string prepare;  ///< Fills $CULPRIT_PREPARED, which is cached and which the others can read.
  /// A folder with what `prepare` would compile, which an image without a compiler may have.
  std::string precompiled;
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
  std::optional<Console> console;  ///< If set, `setup` and `command` are lines to type.
  std::map<std::string, Interval> intervals;
  bool counts_instructions = false;

  std::string scripts_of_a_run() const { return setup + '\n' + command + '\n' + check; }
};

}  // namespace culprit::vm
