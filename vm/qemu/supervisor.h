#pragma once

#include <filesystem>
#include <string>

#include "vm/qemu/guest.h"

namespace culprit::vm {

struct Boot {
  const Guest& guest;
  const Launch& launch;
  const Job& job;
  const Site& site;
  const TimingHooks& hooks;
  /// If set, culprit logs in and types `launch_line`, and the results come back on this disk.
  std::filesystem::path job_disk;
  std::string launch_line;
};

/// Starts QEMU and watches it until the job has an ending, whatever that is.
JobResult supervise(const Boot& boot);

}  // namespace culprit::vm
