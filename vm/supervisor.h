#pragma once

#include <filesystem>

#include "vm/guest.h"

namespace culprit::vm {

struct Boot {
  const Guest& guest;
  const Launch& launch;
  const Job& job;
  const Site& site;
  const TimingHooks& hooks;
  std::filesystem::path job_disk;  ///< If set, culprit logs in, and the results come back on it.
};

/// Starts QEMU and watches it until the job has an ending, whatever that is.
JobResult supervise(const Boot& boot);

}  // namespace culprit::vm
