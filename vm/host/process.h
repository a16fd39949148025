#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vm/host/environment.h"

// Host processes: the one place that knows Boost.Process.
namespace culprit::vm {

struct Command {
  std::vector<std::string> arguments;  ///< The first is looked up on PATH.
  std::filesystem::path folder;        ///< Empty for the current one.
  Variables env;                       ///< Laid over this process's environment.
  std::vector<std::string> unset_env;  ///< Taken out of it.
  std::vector<unsigned> cpus;          ///< Empty for all.
  /// A child is killed when the thread that started it ends, unless it has cleaning up to do.
  bool outlives_parent = false;
  bool inherits_all = true;  ///< Otherwise only what is_always_inherited().
};

/// `script` under `sh -c`.
Command shell(const std::string& script);
/// A user's, under `sh -ec`: the first command that fails ends it.
Command strict_shell(const std::string& script);

/// From now on `observer` hears each command that this process starts.
void observe_commands(std::function<void(const Command&)> observer);

/// `word` as one word of a POSIX shell command.
std::string shell_quote(const std::string& word);

std::optional<std::filesystem::path> find_program(const std::string& name);

struct Exit {
  int code = 0;    ///< Meaningless if `signal` is set.
  int signal = 0;  ///< What killed it, or 0.
  bool timed_out = false;
  double real = 0;  ///< Seconds; `user` and `sys` include the children that it waited for.
  double user = 0;
  double sys = 0;
  long faults = 0;  ///< These two likewise.
  long context_switches = 0;

  bool ok() const { return code == 0 && signal == 0 && !timed_out; }
};

/// "exited with 3", "was killed by signal 9 (Killed)" or "timed out".
std::string describe(const Exit& exit);

struct Capture {
  std::string input;
  std::optional<std::chrono::milliseconds> timeout;
  std::optional<std::chrono::milliseconds>
      silence;  ///< It also times out if it prints nothing for so long.
  /// Of each stream, and of the log. Past it the start and the end are kept.
  std::size_t limit = std::size_t{16} << 20U;
  std::optional<std::filesystem::path> log;  ///< Both streams are also appended here as they come.
};

struct Output {
  Exit exit;
  std::string out;
  std::string err;
  bool truncated = false;
};

/// Runs a command to its end in a process group of its own, then kills what is left of the group.
/// Throws std::system_error if it cannot start.
Output run(const Command& command, const Capture& capture = {});

/// Descriptors for a child's standard streams; -1 gives /dev/null.
struct Streams {
  int in = -1;
  int out = -1;
  int err = -1;
};

/// A running child in a process group of its own, which is killed when this object goes.
class Process {
 public:
  explicit Process(const Command& command, const Streams& streams = {});
  Process(Process&& other) noexcept;
  Process& operator=(Process&& other) noexcept;
  ~Process();

  int id() const;
  /// Becomes readable, for poll(2), when the child has ended.
  int exit_descriptor() const;
  /// Empty if it still runs after `patience`.
  std::optional<Exit> wait(std::chrono::milliseconds patience);
  void signal_group(int signal);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace culprit::vm
