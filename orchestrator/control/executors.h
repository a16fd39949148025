#pragma once

#include <memory>

#include "config/settings.h"
#include "control/executor.h"
#include "state/state.h"

namespace culprit::control {

/// The one that the config names. Throws model::InputError if its programs are missing.
std::unique_ptr<Executor> executor_for(const config::Settings& settings, const state::State& state);

}  // namespace culprit::control
