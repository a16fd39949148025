#pragma once

#include <optional>
#include <string>
#include <vector>

#include "history/repository.h"

// The difference between two commits, in pieces that can be applied without each other.
namespace culprit::history {

struct Hunk {
  int old_start = 0;
  int old_lines = 0;
  int new_start = 0;
  int new_lines = 0;
  std::string function;  ///< The line of the function that it lies in, if git can tell.
  std::string lines;

  /// With its heading, as if the lines before it had grown by `growth`.
  std::string text(int growth) const;
};

struct SubmoduleUpdate {
  model::CommitId before;
  model::CommitId after;
};

struct FilePatch {
  std::string path;    ///< As git stores it, which need not be UTF-8.
  std::string header;  ///< All of the patch, if there are no hunks.
  std::vector<Hunk> hunks;
  std::optional<SubmoduleUpdate> submodule;

  /// For `git apply`, with the hunks of these indexes, which ascend.
  std::string text(const std::vector<std::size_t>& chosen) const;
  /// `update` of the submodule at `path`.
  static std::string moving_submodule(const std::string& path, const SubmoduleUpdate& update);
};

/// Sorted by path. A file that was renamed is one patch.
std::vector<FilePatch> patches_between(const Repository& repository, const model::CommitId& before,
                                       const model::CommitId& after);

}  // namespace culprit::history
