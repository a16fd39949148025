#pragma once

#include <optional>
#include <string>
#include <vector>

#include "state/request.h"
#include "state/searches.h"

namespace culprit::state {

/// A target's build logs, consoles and output: an untrusted text for each probe, oldest first.
/// `probe` and `search` narrow them to that probe, and to that search's recipes and series.
std::vector<std::string> logs_of(const State& state, const Target& target,
                                 std::optional<db::Id> probe, std::optional<SearchId> search);

}  // namespace culprit::state
