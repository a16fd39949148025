#pragma once

#include <filesystem>
#include <string>

#include "vm/qemu/command_line.h"
#include "vm/session/session.h"

namespace culprit::vm {

/// How a session gets into a guest that has a disk: culprit logs in and types `launch_line`, if
/// there is one, and the results come back on this disk. Both are empty for other guests.
struct SessionDisk {
  std::filesystem::path file;
  std::string launch_line;
};

/// Starts QEMU and watches it until the session has an outcome, whatever that is.
SessionResult run_qemu(const MachineSpec& machine, const Launch& launch, const Session& session,
                       const SessionDisk& disk);

}  // namespace culprit::vm
