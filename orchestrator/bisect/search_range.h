#pragma once

#include <string>
#include <vector>

#include "bisect/search_spec.h"
#include "search/merges/chain_cache.h"
#include "search/record.h"
#include "state/results.h"

namespace culprit::bisect {

/// A search's history as the planner sees it, and the way between its subjects and targets.
class SearchRange {
 public:
  SearchRange(const db::Store& store, const state::Project& project, const state::Results& results,
              const SearchSpec& spec);
  SearchRange(const SearchRange&) = delete;
  SearchRange& operator=(const SearchRange&) = delete;

  search::ChainCache& chains() { return chains_; }

  /// How many combinations of build settings the lines walked so far have met.
  std::size_t settings_count() const { return settings_.size(); }
  const std::vector<std::size_t>& ranges_in(std::size_t settings) const {
    return settings_.at(settings);
  }

  state::Target target_of(const search::Subject& subject) const;
  state::ProbeRequest request_of(const search::Task& task, const std::string& workload) const;
  search::Task task_of(const state::ProbeRequest& request);

 private:
  std::size_t settings_for(const std::vector<std::size_t>& ranges);
  std::vector<search::SettingsSpan> settings_along(search::ChainCache::Chain chain);
  std::optional<std::vector<bool>> inert_along(search::ChainCache::Chain chain);

  const db::Store& store_;
  const state::Project& project_;
  const state::Results& results_;
  std::string variant_;
  std::vector<std::vector<std::size_t>> settings_;
  search::ChainCache chains_;
};

}  // namespace culprit::bisect
