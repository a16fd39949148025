#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "nightly/finding.h"
#include "state/state.h"

namespace culprit::nightly {

/// Accepts the open findings that `name`, an id or a commit, stands for; without a `note`, takes
/// that back. Returns them. Throws model::InputError if there is none.
std::vector<Finding> accept(const state::State& state, const config::Settings& settings,
                            const std::string& name, const std::optional<std::string>& note);

}  // namespace culprit::nightly
