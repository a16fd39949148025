#pragma once

#include "config/settings.h"
#include "machine/machine.h"
#include "proof/explain/profile.h"

namespace culprit::proof {

/// Throws model::InputError, with the fix, if runs on this machine cannot be profiled.
void check_profiler(const config::Settings& settings);

/// Makes one run, which is stored nowhere, and adds its samples to `profile`: through QMP for a
/// guest, with perf on the host. Throws model::InputError if the run fails or the build has no
/// symbols, and model::HostError.
void profile_run(const run::RunRequest& request, Profile& profile);

}  // namespace culprit::proof
