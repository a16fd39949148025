#pragma once

#include <string>
#include <vector>

#include "compare/comparer.h"

namespace culprit::compare {

/// A `culprit run` line for each pair of related revisions that differ within one variant.
/// `options` are the words that lead to the same config and state.
std::vector<std::string> bisect_commands(state::Session& session, const Comparer& comparer,
                                         const std::vector<std::string>& options);

}  // namespace culprit::compare
