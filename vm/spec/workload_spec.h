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

  bool operator==(const Download&) const = default;
};

/// For a guest with no shell: regular expressions for lines of its console. Any may be empty.
struct Console {
  std::string ready;    ///< It waits for a line to be typed.
  std::string until;    ///< The command is over. By default that is when it is ready again.
  std::string failure;  ///< The run has failed.
  std::string panic;    ///< The kernel has.
};

/// The time between the first line that shows `from` and the next that shows `to`. They default to
/// the guest's start, and to when it is ready for the workload.
struct Interval {
  std::string from;
  std::string to;

  bool operator==(const Interval&) const = default;
};

/// A run's standard error ends with "PREFIX NAME: SECONDS" for each interval.
inline constexpr std::string_view interval_prefix = "culprit-interval ";

/// Likewise "PREFIX NAME: COUNT", for a workload that counts instructions or its peak memory.
inline constexpr std::string_view count_prefix = "culprit-count ";

/// What a machine needs to know of a workload.
struct WorkloadSpec {
  std::string prepare;  ///< Fills $CULPRIT_PREPARED, which is cached and which the others can read.
  /// A folder with what `prepare` would compile, which an image without a compiler may have.
  std::string precompiled;
  std::string setup;
  std::string reset;  ///< Between one run of the command and the next.
  std::string command;
  std::string check;  ///< Gets the command's output in the files $CULPRIT_STDOUT, $CULPRIT_STDERR.
  unsigned warmups = 0;
  unsigned repeats = 1;                                       ///< How often the command is timed.
  std::chrono::milliseconds timeout = std::chrono::hours(2);  ///< Of each of those by itself.
  std::vector<GuestFile> files;
  std::vector<std::string> programs;  ///< Host programs that an initramfs guest gets.
  /// The preset's files by relative path; the commands find them in $CULPRIT_PRESET.
  std::map<std::string, std::string> preset_files;
  std::map<std::string, std::string> env;
  /// Those of `env` that a command gets as a count: so many percent of the CPUs, rounded up.
  std::map<std::string, unsigned> cpu_shares;
  std::optional<Download> download;
  std::uint64_t disk_space = 0;    ///< The bytes for which a guest gets a scratch disk unasked.
  std::optional<Console> console;  ///< If set, `setup` and `command` are lines to type.
  std::map<std::string, Interval> intervals;
  bool counts_instructions = false;
  bool counts_memory = false;

  std::string scripts_of_a_run() const {
    return setup + '\n' + reset + '\n' + command + '\n' + check;
  }
};

}  // namespace culprit::vm
