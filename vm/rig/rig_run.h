#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vm/host/bounded_text.h"
#include "vm/host/process.h"
#include "vm/rig/rig.h"
#include "vm/session/console.h"
#include "vm/session/lasting_command.h"
#include "vm/session/progress.h"

namespace culprit::vm {

/// One session on a machine that outlives it: its hooks, its console and its log. How the machine
/// comes to run the right build is the caller's business.
class RigRun {
 public:
  /// Starts the console hook, if there is one.
  RigRun(const Rig& rig, const Session& session);

  Command command_for(const std::string& hook) const;
  /// Empty if the hook passes, or is empty itself.
  std::optional<SessionResult> call(const std::string& name, const std::string& hook);
  /// Ends what the hooks have left running.
  void end_hooks() { called_.clear(); }

  /// What the machine has to run, with the session on its standard input.
  std::string session_line() const;
  /// `command` has it do that. If it breaks off, the result is a HostFault with `if_repeated`.
  SessionResult run_session(const Command& command);

  /// What one stage saw, such as the last build's panic, says nothing about the next.
  void begin_record(std::string_view hook);
  void record(std::string_view output);
  /// Records what the console has printed meanwhile.
  void read_console();
  bool panicked() const;
  /// The line with the first sign of trouble in this stage; empty if there was none.
  std::string last_symptom() const;
  void finish();

 private:
  Descriptor pack_session() const;
  SessionResult session_result(const Progress& progress, const std::optional<Exit>& exit,
                               std::string_view complaints);

  const Rig& rig_;
  const Session& session_;
  BoundedLog log_;
  PlainText plain_;
  ConsoleWatcher watcher_;
  std::vector<LastingCommand> called_;  ///< A boot hook may leave a console logger running.
  std::optional<Process> console_;
  Descriptor console_text_;
};

}  // namespace culprit::vm
