#pragma once

#include <cstddef>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "cli/demo/history_spec.h"
#include "cli/demo/kernel_source.h"

namespace culprit::cli::demo {

/// A commit that rewrites one file.
struct Edit {
  std::string message;
  std::string path;
  std::string bytes;
};

/// Makes up the commits of a HistorySpec, the same ones every time. No harmless commit touches a
/// file that holds a slowdown, so each slowdown can be reverted at the end.
class CommitWriter {
 public:
  explicit CommitWriter(HistorySpec spec);

  /// Shows it a file of the imported kernel, which it keeps if it may edit it.
  void study(SourceFile file);

  /// For each position from 1, in order. Throws model::InputError if the kernel has no place for
  /// it.
  Edit write(std::size_t position);

 private:
  Edit slow_down(const Planted& planted);
  Edit harmless(std::size_t position);
  /// Throws model::InputError for a file that the kernel lacks.
  const std::string& original(const std::string& path) const;
  const Site& site_of(const Slowdown& slowdown) const;

  HistorySpec spec_;
  std::map<std::string, std::string> originals_;  ///< The files that the spec changes.
  std::vector<SourceFile> compiled_;              ///< For harmless edits, as they now stand.
  std::vector<SourceFile> unread_;
  std::mt19937 random_;
};

}  // namespace culprit::cli::demo
