#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "build/artifact_cache.h"
#include "config/settings.h"
#include "db/store.h"
#include "state/folders.h"
#include "state/state_lock.h"

namespace culprit::state {

/// A state folder, opened. `executor` tells where the workers' folders are.
class State {
 public:
  /// Changes nothing, and needs no permission to. Throws model::InputError if there is no state.
  static State to_read(const std::filesystem::path& folder, const config::Executor& executor = {});
  /// For a person's decisions, such as a skip, which a running search takes in.
  static State to_edit(const std::filesystem::path& folder, const config::Executor& executor);
  /// Throws model::InputError if another process measures here.
  static State to_measure(const std::filesystem::path& folder, const config::Executor& executor);

  const Folders& folders() const { return folders_; }
  const db::Store& store() const { return store_; }
  build::ArtifactCache cache() const { return build::ArtifactCache(folders_.artifacts()); }
  /// The id of another process that measures here.
  std::optional<int> other_process() const;

  /// A config's file as the store names it: relative, so that a project's folder can be moved.
  std::string name_of_config(const std::filesystem::path& file) const;
  std::filesystem::path config_named(const std::string& name) const;
  /// The options that lead another command from the present folder to this state and config.
  std::vector<std::string> options_for(const std::filesystem::path& config) const;

 private:
  State(const std::filesystem::path& folder, const config::Executor& executor,
        std::optional<StateLock> lock, db::Access access);

  Folders folders_;
  std::optional<StateLock> lock_;
  db::Store store_;
};

/// Where a config keeps its state unless told otherwise.
std::filesystem::path default_folder(const std::filesystem::path& config);

}  // namespace culprit::state
