#pragma once

#include <string>
#include <vector>

#include "model/result.h"
#include "vm/host/host_state.h"

namespace culprit::run {

/// What is stored with each run: "governor", "turbo" and "load", where the host tells.
model::Facts host_conditions();

std::vector<std::string> noise_sources_in(const vm::HostState& state, unsigned cpus);

}  // namespace culprit::run
