#pragma once

#include <filesystem>
#include <vector>

#include "config/settings.h"
#include "model/commit.h"
#include "model/result.h"

namespace culprit::build {

struct Request {
  config::Settings settings;
  config::Build build;               ///< As it applies to this commit: see config::with_ranges().
  std::filesystem::path repository;  ///< Local: the user's, or the mirror.
  model::CommitId commit;
  bool clean = false;     ///< Start in a tree that holds nothing of an earlier build.
  bool uncached = false;  ///< Take nothing from ccache or any other cache.
  /// Undone after the patches of `build`, in this order; a merge against its first parent.
  std::vector<model::CommitId> revert;
  /// Applied next, oldest first, as for a proposed fix that is a branch.
  std::vector<model::CommitId> cherry_pick;
  std::vector<std::filesystem::path> patches;  ///< Applied last.
  /// Private to one build at a time, and reused by the next. Created if missing.
  std::filesystem::path builder;
  std::filesystem::path cache;  ///< The folder of the ArtifactCache.
  std::filesystem::path log;    ///< Replaced; of bounded size.
};

/// Throws model::InputError, with the packages to install, if the build lacks a program or a file.
void check_tools(const config::Settings& settings);

/// All but the commit that decides what a build gives: the recipe, the contents of its configs and
/// patches, and the toolchain. It runs the compiler, so keep the answer. Throws model::InputError.
model::Facts recipe_facts(const config::Settings& settings, const config::Build& build);

/// For people, and no part of a key: "compiler", "config", "patches" and "root", where they apply.
model::Facts recipe_summary(const config::Settings& settings, const config::Build& build);

/// Checks out the commit, builds it and adds the artifact to the cache. Trouble with the host comes
/// back as a HostFault; only model::InputError is thrown.
model::BuildResult build(const Request& request);

}  // namespace culprit::build
