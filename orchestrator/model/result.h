#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace culprit::model {

/// Named facts that together identify a recipe, a machine or a workload, such as
/// {"compiler": "gcc 12.2.0"}. Their digest is a key; their difference says why a key changed.
using Facts = std::map<std::string, std::string>;

enum class FailureKind {
  Build,
  Boot,
  Panic,
  Timeout,
  Workload,
  Transfer,  ///< Of culprit's own part: getting the workload's files in, or the results out.
  Test,      ///< Only in a report. The store and the planner take build.test for part of the build.
};

/// The contract's spelling: "build", "boot", "panic", "timeout", "workload", "transfer" or "test".
std::string_view name_of(FailureKind kind);
std::optional<FailureKind> failure_kind_named(std::string_view name);

/// The commit's fault.
struct Failure {
  FailureKind kind = FailureKind::Build;
  std::string reason;  ///< A few lines for a person; untrusted text.
  /// The command exited with 125: it cannot test this commit, so a second try is pointless.
  bool skipped = false;
};

/// Probably not the commit's fault: a full disk, a process killed for memory, a vanished QEMU.
struct HostFault {
  std::string reason;
  /// Set where a commit could also cause it, as by making the compiler exhaust memory: what it
  /// becomes once it has repeated while a known good commit passed.
  std::optional<FailureKind> if_repeated;
};

struct Built {
  std::string artifact;  ///< Digest of the artifact's contents, and its name in the cache.
  /// The repository files that the build read, where the recipe knows them.
  std::vector<std::string> inputs;
};

struct BuildResult {
  std::variant<Built, Failure, HostFault> outcome;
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

struct Completed {
  std::optional<Times> times;
  std::map<std::string, double> counters;  ///< How far the system's own grew during the command.
};

/// One timed run of the command.
struct Sample {
  std::optional<Times> times;
  std::string out;
  std::string err;
};

struct RunResult {
  std::variant<Completed, Failure, HostFault> outcome;
  std::string out;       ///< The workload's standard output, bounded.
  std::string err;       ///< Its standard error, bounded.
  bool out_cut = false;  ///< The middle of `out` was left out.
  bool err_cut = false;
  /// Of the workload's last stage, as a shell gives it: 128 + N after signal N. Empty if no stage
  /// came to an end, as after a panic or a timeout.
  std::optional<int> exit_status;
  double seconds = 0;  ///< Host time for everything, boot included.
  Facts conditions;    ///< What could disturb the host meanwhile: governor, turbo, load.
  std::vector<std::string> warnings;
  std::vector<Sample> earlier_samples;  ///< The output and the times above are of the last.

  /// Of a run that completed.
  std::vector<Sample> samples() const {
    std::vector<Sample> all = earlier_samples;
    all.push_back({std::get<Completed>(outcome).times, out, err});
    return all;
  }
};

}  // namespace culprit::model
