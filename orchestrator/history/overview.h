#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "history/repository.h"

namespace culprit::history {

/// A first look at a repository's HEAD, from which a config can be proposed.
struct Overview {
  std::set<std::string> files;  ///< The names in the top folder, and as "a/b" those one level down.
  std::string branch;           ///< Empty if HEAD is detached.
  /// Between the last two releases among the first parents, or else of the latest commits. Empty
  /// for a single commit.
  std::string range;
  std::string cmake_lists;  ///< The text of the top CMakeLists.txt, if there is one.
};

Overview overview_of(const Repository& repository);

/// The working tree or bare repository that holds `folder`.
std::optional<std::filesystem::path> enclosing_repository(const std::filesystem::path& folder);

}  // namespace culprit::history
