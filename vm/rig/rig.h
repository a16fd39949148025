#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <string>

#include "vm/session/job.h"

namespace culprit::vm {

/// The exit status by which a hook blames the rig and not the build: EX_TEMPFAIL.
inline constexpr int rig_fault_status = 75;

/// A machine that the user's own shell commands control. Any of them may be empty.
struct Rig {
  std::string install;
  std::string boot;
  std::string verify;
  std::string run;  ///< Runs $CULPRIT_COMMAND on the machine, with standard input and output.
  std::string power_cycle;
  std::map<std::string, std::string> env;
  Os os = Os::Linux;
  std::filesystem::path root;  ///< The job's folder on the machine, which is replaced.
  std::chrono::milliseconds boot_timeout = std::chrono::minutes(5);  ///< Of each hook but `run`.
};

/// Installs, boots, verifies and runs. If the machine may be stuck afterwards, cycles its power.
JobResult run_on_rig(const Rig& rig, const Job& job, const Site& site);

}  // namespace culprit::vm
