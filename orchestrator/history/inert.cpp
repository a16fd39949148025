#include "history/inert.h"

#include <re2/re2.h>

#include <functional>
#include <string_view>

#include "history/globs.h"

namespace culprit::history {
namespace {

std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

/// Which changes can matter to builds that read `inputs`.
class BuildInputs {
 public:
  explicit BuildInputs(const std::unordered_set<std::string>& inputs) : inputs_(inputs) {
    for (std::string_view path : inputs) {
      while (!path.empty()) {
        path = folder_of(path.substr(0, path.size() - 1));
        folders_.insert(path);
      }
    }
  }

  /// In a folder that builds read from, only a plain source file or prose can be ruled out:
  /// Makefiles and Kconfig files act without being listed as read, and a file that comes or goes
  /// can hide or reveal another.
  bool can_be_affected_by(const FileChange& change) const {
    static const RE2 prose(R"(Documentation/.*\.(?:rst|txt|yaml|svg)|Documentation/ABI/.*|)"
                           R"(MAINTAINERS|CREDITS|\.mailmap|README)",
                           RE2::Latin1);
    static const RE2 source(R"(.*\.(?:c|h|S|dts|dtsi|rst))", RE2::Latin1);
    static const RE2 machinery(R"(scripts/.*|(?:arch/[^/]*/|kernel/)configs/.*)", RE2::Latin1);
    if (inputs_.contains(change.path)) {
      return true;
    }
    std::string_view folder = folder_of(change.path);
    if (RE2::FullMatch(change.path, machinery)) {
      folder = folder.starts_with("scripts/") ? "" : folder.substr(0, folder.find("configs/"));
    }
    return folders_.contains(folder) && !RE2::FullMatch(change.path, prose) &&
           (change.added_or_removed || !RE2::FullMatch(change.path, source));
  }

 private:
  const std::unordered_set<std::string>& inputs_;
  std::unordered_set<std::string_view> folders_;  ///< Those with an input at any depth.
};

}  // namespace

std::vector<bool> inert_positions(const Repository& repository,
                                  std::span<const model::CommitId> commits,
                                  const Relevance& relevance) {
  if (relevance.paths.empty() && relevance.ignore.empty() && relevance.inputs.empty()) {
    return {};
  }
  const Globs paths(relevance.paths, "source.paths");
  const Globs ignore(relevance.ignore, "source.ignore");
  const BuildInputs inputs(relevance.inputs);
  const std::function<bool(const FileChange&)> matters = [&](const FileChange& change) {
    return (relevance.paths.empty() || paths.match(change.path)) && !ignore.match(change.path) &&
           (relevance.inputs.empty() || inputs.can_be_affected_by(change));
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
