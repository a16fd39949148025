#pragma once

#include <vector>

#include "vm/session/session.h"

namespace culprit::vm {

/// Runs the session with no guest, on `cpus` (empty for all). The workload's files stay where they
/// are. Purpose::Prepare fills the folder Session::prepared. The log is written only on a failure.
SessionResult run_on_host(const Session& session, const std::vector<unsigned>& cpus = {});

/// Copies to `folder` those of the files that a guest would have in its working folder.
void copy_working_files(const std::vector<GuestFile>& files, const std::filesystem::path& folder);

}  // namespace culprit::vm
