#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/names.h"

namespace culprit::model {

/// Named facts that together identify a recipe, a machine or a workload, such as
/// {"compiler": "gcc 12.2.0"}. Their digest is a key; their difference says why a key changed.
using Facts = std::map<std::string, std::string>;

/// How a build or a run ended. From Build on, it is a failure and the commit's fault.
enum class Outcome {
  Ok,
  Skipped,    ///< The command exited with 125: it cannot test this commit.
  HostFault,  ///< A full disk, a process killed for memory, a vanished QEMU.
  Build,
  Boot,
  Panic,
  Timeout,
  Workload,
  Transfer,  ///< Of culprit's own part: getting the workload's files in, or the results out.
  Test,      ///< Only in a report. The store and the planner take build.test for part of the build.
};
constexpr auto names_of(Outcome /*tag*/) {
  return std::array{"ok",    "skipped", "host",     "build",    "boot",
                    "panic", "timeout", "workload", "transfer", "test"};
}

/// The failure that a run counts as, which for a skipped one is the workload's.
constexpr Outcome failure_in(Outcome outcome) {
  return outcome < Outcome::Build ? Outcome::Workload : outcome;
}

struct BuildResult {
  Outcome outcome = Outcome::Ok;
  std::string reason;  ///< A few lines for a person; untrusted text.
  /// For a host fault that a commit could also cause, as by making the compiler exhaust memory:
  /// what it becomes once it has repeated while a known good commit passed.
  std::optional<Outcome> if_repeated;
  std::string artifact;  ///< Digest of the artifact's contents, and its name in the cache.
  /// The repository files that the build read, where the recipe knows them.
  std::vector<std::string> inputs;
  bool clean = true;    ///< Its tree held nothing of an earlier build.
  bool cached = false;  ///< A cache may have had a part in it.
  double seconds = 0;
  std::vector<std::string> warnings;
};

/// Seconds that the workload's command took, by the clock of the machine it ran on.
struct Times {
  double real = 0;
  double user = 0;
  double sys = 0;
};

/// One timed run of the command.
struct Sample {
  std::optional<Times> times;
  std::string out;
  std::string err;
};

/// It begins as a BuildResult does.
struct RunResult {
  Outcome outcome = Outcome::Ok;
  std::string reason;
  std::optional<Outcome> if_repeated;
  std::optional<Times> times;
  std::string out;                      ///< The workload's standard output, bounded.
  std::string err;                      ///< Its standard error, bounded.
  std::vector<Sample> earlier_samples;  ///< The output and the times above are of the last.
  /// Of the workload's last stage, as a shell gives it: 128 + N after signal N. Empty if no stage
  /// came to an end, as after a panic or a timeout.
  std::optional<int> exit_status;
  std::map<std::string, double> counters;  ///< How far the system's own grew during the command.
  double seconds = 0;                      ///< Host time for everything, boot included.
  Facts conditions;  ///< What could disturb the host meanwhile: governor, turbo, load.
  std::vector<std::string> warnings;

  std::vector<Sample> samples() const {
    std::vector<Sample> all = earlier_samples;
    all.push_back({times, out, err});
    return all;
  }
};

}  // namespace culprit::model
