#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "config/settings.h"
#include "state/results.h"
#include "state/state.h"

namespace culprit::state {

enum class Overrule { Skip, Retry };

/// Each of `stretches` is a commit, or "A..B": both of them, and all that B has and A lacks.
/// Returns how many commits that makes.
std::size_t overrule(const State& state, const config::Settings& settings,
                     const std::vector<std::string>& stretches, Overrule verdict,
                     const std::string& note);

/// Gives the targets another chance, but for those that a person has skipped.
void forgive_failures(const State& state, Results& results, const std::vector<Target>& targets,
                      const std::string& note);

}  // namespace culprit::state
