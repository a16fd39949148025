#include "history/inert.h"

#include <re2/re2.h>

#include <functional>

#include "history/globs.h"

namespace culprit::history {
namespace {

/// Whether a change can matter to builds that read `inputs`. Only a plain source file or prose can
/// be ruled out: Makefiles, Kconfig files and scripts act without being listed as read, and a file
/// that comes or goes can hide or reveal another.
bool can_affect_build(const FileChange& change, const std::unordered_set<std::string>& inputs) {
  static const RE2 prose(R"(Documentation/.*\.(?:rst|txt|yaml|svg)|Documentation/ABI/.*|)"
                         R"(MAINTAINERS|CREDITS|\.mailmap|README)",
                         RE2::Latin1);
  static const RE2 source(R"(.*\.(?:c|h|S|dts|dtsi|rst))", RE2::Latin1);
  if (inputs.contains(change.path)) {
    return true;
  }
  if (RE2::FullMatch(change.path, prose)) {
    return false;
  }
  return change.added_or_removed || !RE2::FullMatch(change.path, source);
}

}  // namespace

std::vector<bool> inert_positions(const Repository& repository,
                                  std::span<const model::CommitId> commits,
                                  const Relevance& relevance) {
  if (relevance.paths.empty() && relevance.ignore.empty() && relevance.inputs.empty()) {
    return {};
  }
  const Globs paths(relevance.paths, "source.paths");
  const Globs ignore(relevance.ignore, "source.ignore");
  const std::function<bool(const FileChange&)> matters = [&](const FileChange& change) {
    return (relevance.paths.empty() || paths.match(change.path)) && !ignore.match(change.path) &&
           (relevance.inputs.empty() || can_affect_build(change, relevance.inputs));
  };
  std::vector<bool> inert(commits.size());
  for (std::size_t position = 1; position < commits.size(); ++position) {
    const std::vector<model::CommitId> parents = repository.parents(commits[position]);
    inert[position] =
        parents.size() > 1 || (parents.size() == 1 &&
                               !repository.any_change(parents.front(), commits[position], matters));
  }
  return inert;
}

}  // namespace culprit::history
