#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "build/artifact_cache.h"
#include "build/ranges.h"
#include "config/settings.h"
#include "db/store.h"
#include "history/repository.h"
#include "model/report.h"
#include "state/catalog.h"
#include "state/folders.h"
#include "state/ledger.h"
#include "state/state_lock.h"

namespace culprit::run {

/// A config and its state folder, opened: all that a command needs to measure or to read.
class Lab {
 public:
  enum class Access {
    Read,     ///< Works beside a running search. The state must exist.
    Measure,  ///< Locks the state, and checks that the tools are there.
  };

  Lab(config::Settings settings, const std::filesystem::path& state_dir, Access access);
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;

  bool measures() const { return lock_.has_value(); }
  const Folders& folders() const { return folders_; }
  const db::Store& store() const { return store_; }
  const build::ArtifactCache& cache() const { return cache_; }
  Catalog& catalog() { return catalog_; }
  Ledger& ledger() { return ledger_; }

  /// As the config has them.
  const config::Settings& settings() const { return settings_; }
  /// Ready to measure with: the accelerator is chosen, and cherry-picks are full hashes.
  const config::Settings& settings_of(const std::string& variant);
  /// What "auto" shall mean, in place of a trial boot; before the first settings_of().
  void hold_accelerator(config::Accel accel) { held_accelerator_ = accel; }
  model::Setup setup(const std::string& variant);

  /// The user's own, or a mirror of it if it is a URL or if workers may not see it.
  const history::Repository& repository();
  /// Makes repository() the mirror as it now is; the caller keeps that up to date.
  void use_mirror();
  const build::RangeRules& range_rules(const std::string& variant);

  /// The commit, with the build settings that apply to it.
  Target target_at(const model::CommitId& commit, const std::string& variant);
  BuildStatus build_of(const Target& target);
  /// Those that count, oldest first. The pointers last until the ledger is next refreshed.
  std::vector<const LedgerRun*> runs_of(const Target& target, const std::string& workload);

  /// Starts or continues a search, to which the probes from now on belong. `identity` tells it from
  /// others of its kind, and `details` is JSON.
  db::Id take_up(const std::string& kind, const std::string& identity, const std::string& details);
  db::Id search() const { return search_.value(); }
  model::Cost cost_of(db::Id search) const;

 private:
  config::Settings settings_;
  Folders folders_;
  std::optional<StateLock> lock_;
  db::Store store_;
  build::ArtifactCache cache_;
  Catalog catalog_;
  Ledger ledger_;
  std::optional<history::Repository> repository_;
  std::map<std::string, config::Settings> variants_;
  std::map<std::string, build::RangeRules> range_rules_;
  std::optional<config::Accel> held_accelerator_;
  std::optional<db::Id> search_;
};

}  // namespace culprit::run
