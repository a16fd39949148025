#pragma once

#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "history/repository.h"
#include "model/commit.h"

namespace culprit::history {

/// Which files can matter. Globs are read as in .gitignore: `*` stays within a name, `**` crosses
/// folders, a folder stands for all that is in it, and a glob without a slash matches at any depth.
struct Relevance {
  std::vector<std::string> paths;  ///< Empty means all.
  std::vector<std::string> ignore;
  std::unordered_set<std::string> inputs;  ///< The files that builds read; empty if unknown.
};

/// By position: the commit changes nothing that matters against the one before it on `line`.
/// Position 0 is never inert. Empty, at no cost, if `relevance` rules out nothing.
std::vector<bool> inert_positions(const Repository& repository,
                                  std::span<const model::CommitId> line,
                                  const Relevance& relevance);

}  // namespace culprit::history
