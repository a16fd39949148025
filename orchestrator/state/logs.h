#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/commit.h"
#include "state/searches.h"

namespace culprit::state {

/// A commit's build logs, consoles and output: an untrusted text for each probe, oldest first.
/// `probe` and `search` narrow them to that probe, and to that search's recipes and series.
std::vector<std::string> logs_of(const State& state, const model::CommitId& commit,
                                 std::optional<db::Id> probe, std::optional<SearchId> search);

}  // namespace culprit::state
