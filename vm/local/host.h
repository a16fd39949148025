#pragma once

#include <vector>

#include "vm/session/job.h"

namespace culprit::vm {

/// Runs the job with no guest, in Site::folder and on `cpus` (empty for all). Its files stay where
/// they are. Purpose::Prepare fills the folder Job::prepared. The log is written only on a failure.
JobResult run_on_host(const Job& job, const Site& site, const std::vector<unsigned>& cpus = {});

/// Copies to `folder` those of the files that a guest would have in its working folder.
void copy_working_files(const std::vector<Placement>& files, const std::filesystem::path& folder);

}  // namespace culprit::vm
