#pragma once

#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "history/repository.h"
#include "model/commit.h"

namespace culprit::history {

/// Which files can matter. `paths` and `ignore` hold Globs.
struct Relevance {
  std::vector<std::string> paths;  ///< Empty means all.
  std::vector<std::string> ignore;
  std::unordered_set<std::string> inputs;  ///< The files that builds read; empty if unknown.
};

/// By position: the commit changes nothing that matters against its parent, or is a merge.
/// Position 0 is never inert. Empty, at no cost, if `relevance` rules out nothing.
std::vector<bool> inert_positions(const Repository& repository,
                                  std::span<const model::CommitId> commits,
                                  const Relevance& relevance);

}  // namespace culprit::history
