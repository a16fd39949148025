#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"
#include "vm/session/stage.h"
#include "vm/spec/machine_spec.h"
#include "vm/spec/workload_spec.h"

// A session is what a machine does in one boot. Every kind of machine takes and answers the same.
namespace culprit::vm {

/// The exit status by which a command says that it cannot test this build, as in `git bisect run`.
inline constexpr int skip_status = 125;

enum class Purpose {
  Measure,  ///< Setup, warm-ups, the timed command, check.
  Profile,  ///< The same, while QEMU samples the guest's CPUs during the timed command.
  Count,    ///< The same, while a plugin counts its instructions by call stack.
  Prepare,  ///< Only `prepare`, whose folder comes back in SessionResult::prepared.
  Install,  ///< Only `command`, after which the guest shuts down and its disk keeps the changes.
  Shell,    ///< A shell on this process's standard input and output.
};

/// Where on the host a session may work.
struct SessionFolders {
  std::filesystem::path work;     ///< Host commands start here.
  std::filesystem::path scratch;  ///< Empty, and the session's own.
  std::filesystem::path log;      ///< A file, which is appended to.
};

/// A workload that runs after another in the same boot, with that one's files and devices.
struct Follower {
  WorkloadSpec workload;
  std::filesystem::path prepared;
};

struct Session {
  Purpose purpose = Purpose::Measure;
  WorkloadSpec workload;
  /// What `prepare` made: a folder, or a tar archive from an earlier session. May be empty.
  std::filesystem::path prepared;
  SessionFolders folders;
  /// The lowest address of the guest's kernel, where that is lower than usual.
  std::uint64_t kernel_start = std::numeric_limits<std::uint64_t>::max();
  bool lists_all_symbols = false;  ///< And not only those of modules; see KernelState.
  /// All are sent, so that what a workload finds does not depend on how many run after it.
  std::vector<Follower> followers;
  std::size_t followers_run = 0;
  bool profiles_boot = false;  ///< The boot is sampled or counted, in place of the timed command.

  bool counts_instructions() const {
    return purpose == Purpose::Count ||
           (purpose == Purpose::Measure && workload.counts_instructions);
  }
};

using model::Outcome;
using model::Sample;
using model::Times;

/// What the machine's kernel said of itself after the workload. Any part may be missing.
struct KernelState {
  std::optional<unsigned> cpus;
  std::string clock_source;
  bool has_oopsed = false;
  std::optional<std::uint64_t> text_address;  ///< Of Linux's symbol _stext.
  std::string symbols;                        ///< Lines of /proc/kallsyms, for a profile.
};

/// Where a guest's CPUs were found, and how often.
struct CpuSamples {
  std::map<std::uint64_t, std::size_t> running;  ///< By program counter.
  std::size_t halted = 0;
};

/// The instructions that a guest ran, by the code and the calls that led there.
struct BlockCounts {
  enum class Root { User, Kernel, Interrupt };
  struct Site {
    std::uint64_t page = 0;     ///< The hash of a page in user space; 0 in the kernel.
    std::uint64_t address = 0;  ///< Within that page, or in the kernel.
  };
  /// The first stacks are the roots, in their order. Each other comes after its caller.
  struct Stack {
    std::size_t caller = 0;
    std::size_t site = 0;
    Root root = Root::User;
  };
  struct Count {
    std::size_t stack = 0;
    std::size_t site = 0;
    std::uint64_t instructions = 0;
  };
  std::vector<Site> sites;
  std::vector<Stack> stacks;
  std::vector<Count> counts;

  std::uint64_t total(Root root) const;
};

/// Either is empty where it cannot be counted.
struct InstructionTotals {
  std::optional<std::uint64_t> user;
  std::optional<std::uint64_t> kernel;

  /// For the end of a run's standard error.
  std::string lines() const;
};

struct SessionResult {
  Outcome outcome = Outcome::Ok;
  std::string reason;
  /// For a HostFault that a build could also cause: what it is if it keeps happening.
  std::optional<Outcome> if_repeated;
  std::optional<Times> times;
  std::string out;
  std::string err;
  std::string notes;               ///< What the untimed stages printed.
  std::optional<int> exit_status;  ///< Of a stage that failed.
  std::string prepared;            ///< A tar archive.
  std::string kept_files;          ///< Likewise: what a run on a rig left in $CULPRIT_KEEP.
  KernelState kernel;
  CpuSamples samples;
  BlockCounts blocks;
  std::vector<std::filesystem::path> host_files;  ///< Those that a counted guest was given.
  /// By how much the system's counters grew during the command.
  std::map<std::string, double> counters;

  std::vector<Sample> earlier_samples;  ///< `times`, `out` and `err` are of the last.
  /// Which workload all the above is about: 0 for the first, or the follower at which it ended.
  std::size_t place = 0;
  std::vector<SessionResult> earlier_workloads;  ///< Empty if they were lost with the machine.

  bool completed() const { return outcome == Outcome::Ok; }
  /// If not, the machine may be stuck.
  bool came_to_an_end() const {
    return completed() || outcome == Outcome::Workload || outcome == Outcome::Transfer ||
           outcome == Outcome::Skipped;
  }
  /// For what was measured of the boot as a whole.
  void add_to_every_err(const std::string& lines);
};

/// Reads what `time -p` prints, whatever else it says.
std::optional<Times> parse_times(const std::string& text);
/// For the end of a sample's standard error, from what a BSD's `time -l` prints. May be empty.
std::string peak_memory_line(const std::string& times);

/// The last few lines of a program's output, to be appended to a sentence; empty if there are none.
std::string last_words(std::string_view output);

/// Records that a stage ended with a shell's exit status other than 0.
void fail_stage(SessionResult& result, Stage stage, int status);

std::string timeout_reason(Stage stage, std::chrono::milliseconds timeout);

}  // namespace culprit::vm
