#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "history/repository.h"

namespace culprit::history {

/// Makes commits of work that has none yet. They go into a repository of culprit's own, which reads
/// the user's for all else. The same work always gives the same hashes.
class UnmergedWork {
 public:
  /// `source` must outlive it. `folder` is kept, so that a later command finds the commits.
  UnmergedWork(const Repository& source, const std::filesystem::path& folder);

  /// A commit for each patch in these files, which are mails, mboxes or plain diffs. They go on
  /// the series' own base-commit if `base` is none and the repository has that, or else on
  /// `fallback`. Throws model::InputError if one does not apply.
  Range from_patches(const std::vector<std::filesystem::path>& files,
                     const std::optional<model::CommitId>& base,
                     const std::function<model::CommitId()>& fallback) const;

  /// HEAD, or a child of it with all that differs in the working tree, apart from what git ignores
  /// and from `left_out`.
  model::CommitId from_working_tree(const std::vector<std::filesystem::path>& left_out) const;

 private:
  struct Patch {
    std::string name;  ///< For messages.
    std::string message;
    std::string author = "Unknown";
    std::string email;
    std::string diff;
  };
  std::vector<Patch> patches_in(const std::filesystem::path& file) const;
  std::string git(std::vector<std::string> arguments, std::string input = {}) const;
  model::CommitId commit_index(const model::CommitId& parent, const Patch& patch) const;

  const Repository& source_;
  std::filesystem::path folder_;
};

}  // namespace culprit::history
