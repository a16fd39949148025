#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "vm/host/bounded_text.h"

// What every kind of machine is asked to do, and what it answers.
namespace culprit::vm {

/// The exit status by which a command says that it cannot test this build, as in `git bisect run`.
inline constexpr int skip_status = 125;

/// A mistake in the settings, which no other build would cure. The message gives the fix.
class SetupError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Os { Linux, NetBsd, FreeBsd };

/// A host file or folder and its path on the machine; a relative one lies in the working folder.
struct Placement {
  std::filesystem::path from;
  std::filesystem::path to;
};

struct Download {
  std::uint64_t bytes = 0;
  double bits_per_second = 0;  ///< 0 for no limit.
};

enum class Purpose {
  Measure,  ///< Setup, warm-ups, the timed command, check.
  Prepare,  ///< Only `prepare`, whose folder comes back in JobResult::prepared.
  Install,  ///< Only `command`, after which the guest shuts down and its disk keeps the changes.
  Shell,    ///< A shell on this process's standard input and output.
};

struct Job {
  Purpose purpose = Purpose::Measure;
  std::string prepare;
  std::string setup;
  std::string command;
  std::string check;
  unsigned warmups = 0;
  std::chrono::milliseconds timeout = std::chrono::hours(2);  ///< Of each of those by itself.
  std::map<std::string, std::string> env;
  std::map<std::string, std::string> preset_files;
  std::vector<Placement> files;
  std::vector<std::string> programs;
  /// What `prepare` made: a folder, or a tar archive from an earlier job. May be empty.
  std::filesystem::path prepared;
  std::optional<Download> download;
};

/// Where on the host a job may work.
struct Site {
  std::filesystem::path folder;   ///< Host commands start here.
  std::filesystem::path scratch;  ///< Empty, and the job's own.
  std::filesystem::path log;      ///< Appended to.
};

/// Called around the timed command.
struct TimingHooks {
  std::function<void()> on_start;
  std::function<void()> on_end;
};

enum class Ending { Completed, BootFailed, Panicked, TimedOut, Failed, Skipped, HostFault };

struct Times {
  double real = 0;
  double user = 0;
  double sys = 0;
};

struct JobResult {
  Ending ending = Ending::Completed;
  std::string reason;
  /// For a HostFault that a build could also cause: what it is if it keeps happening.
  std::optional<Ending> if_repeated;
  std::optional<Times> times;
  std::string out;
  std::string err;
  std::string notes;               ///< What the untimed steps printed.
  std::optional<int> exit_status;  ///< Of the last stage, if that ended by itself.
  std::string prepared;            ///< A tar archive.
};

/// The last few lines of a program's output, to be appended to a sentence; empty if there are none.
std::string last_words(std::string_view output);

/// "the workload's setup" for "setup".
std::string name_of_stage(std::string_view stage);

/// Records that a stage ended with a shell's exit status other than 0.
void fail_stage(JobResult& result, std::string_view stage, int status);

std::string timeout_reason(std::string_view stage, std::chrono::milliseconds timeout);

}  // namespace culprit::vm
