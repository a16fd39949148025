#pragma once

#include "config/settings.h"
#include "machine/machine.h"
#include "model/result.h"
#include "vm/qemu/guest.h"
#include "vm/rig/rig.h"
#include "vm/session/job.h"

// Settings to the types of vm/, and its results back.
namespace culprit::run {

vm::Hardware hardware_for(const config::Machine& machine);

/// With the card and the disk that a download needs, where the settings name none.
config::Machine equipped_for(config::Machine machine, const config::Workload& workload);

vm::Job job_for(const RunRequest& request);

/// Throws model::InputError if the artifact holds nothing to boot.
vm::Guest guest_for(const RunRequest& request);

vm::Rig rig_for(const RunRequest& request);

model::RunResult run_result_of(vm::JobResult result);

}  // namespace culprit::run
