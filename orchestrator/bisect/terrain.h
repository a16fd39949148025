#pragma once

#include <string>
#include <vector>

#include "bisect/search_spec.h"
#include "search/merges/chain_cache.h"
#include "search/record.h"
#include "state/lab.h"

namespace culprit::run {

/// A search's history as the planner sees it, and the way between its subjects and the lab's
/// targets.
class Terrain {
 public:
  Terrain(Lab& lab, const SearchSpec& spec);
  Terrain(const Terrain&) = delete;
  Terrain& operator=(const Terrain&) = delete;

  search::ChainCache& atlas() { return atlas_; }

  /// How many combinations of build settings the lines walked so far have met.
  std::size_t settings_count() const { return settings_.size(); }
  const std::vector<std::size_t>& ranges_in(std::size_t settings) const {
    return settings_.at(settings);
  }

  Target target_of(const search::Subject& subject) const;
  search::Subject subject_of(const Target& target);

 private:
  std::size_t settings_for(const std::vector<std::size_t>& ranges);
  std::vector<search::SettingsSpan> settings_along(search::ChainCache::Chain chain);
  std::optional<std::vector<bool>> inert_along(search::ChainCache::Chain chain);

  Lab& lab_;
  std::string variant_;
  std::vector<std::vector<std::size_t>> settings_;
  search::ChainCache atlas_;
};

}  // namespace culprit::run
