#pragma once

#include <string>
#include <vector>

#include "model/result.h"
#include "vm/host/host_state.h"

namespace culprit::machine {

/// What is stored with each run: "host kernel", and "governor", "turbo" and "load" where the host
/// tells.
model::Facts host_conditions();

/// What disturbs timings on this host right now: a sentence each, with the cure.
std::vector<std::string> host_noise_sources();
std::vector<std::string> noise_sources_in(const vm::HostState& state, unsigned cpus);

}  // namespace culprit::machine
