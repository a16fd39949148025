#pragma once

#include <optional>
#include <string_view>

namespace culprit::vm {

/// How far a machine has got with a session, in the usual order.
enum class Stage {
  Boot,
  NoDisk,  ///< The line that was typed at the shell found no disk with the session.
  Devices,
  Unpack,
  Settle,
  NextWorkload,  ///< Of those that share a boot.
  Install,
  Shell,
  Prepare,
  Setup,
  Reset,
  WarmUp,
  Command,
  Check,
  Finish,
  Results,  ///< They follow on the same channel.
  Done,     ///< They are on the session's disk.
};

/// By the word that guest/session.sh has for it.
std::optional<Stage> stage_named(std::string_view word);

/// "the workload's setup"
std::string_view describe(Stage stage);

/// Whether it runs a command of the workload, and not one of culprit's.
inline bool runs_workload(Stage stage) { return stage >= Stage::Prepare && stage <= Stage::Check; }

}  // namespace culprit::vm
