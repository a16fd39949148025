#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "vm/session/session.h"

namespace culprit::vm {

/// The exit status by which a hook blames the rig and not the build: EX_TEMPFAIL.
inline constexpr int rig_fault_status = 75;

/// A machine that the user's own shell commands control.
struct Rig {
  MachineSpec machine;
  std::map<std::string, std::string> env;  ///< For the hooks.
  std::filesystem::path root;              ///< The session's folder on it, which is replaced.
};

/// Installs, boots, verifies and runs. If the machine may be stuck afterwards, cycles its power.
SessionResult run_on_rig(const Rig& rig, const Session& session);

}  // namespace culprit::vm
