#pragma once

#include <string>
#include <vector>

#include "bisect/search_spec.h"
#include "search/lines/atlas.h"
#include "search/lines/record.h"
#include "state/lab.h"

namespace culprit::run {

/// A search's history as the planner sees it, and the way between its subjects and the lab's
/// targets.
class Terrain {
 public:
  Terrain(Lab& lab, const SearchSpec& spec);
  Terrain(const Terrain&) = delete;
  Terrain& operator=(const Terrain&) = delete;

  search::lines::Atlas& atlas() { return atlas_; }

  /// How many combinations of build settings the lines walked so far have met.
  std::size_t settings_count() const { return settings_.size(); }
  const std::vector<std::size_t>& ranges_in(std::size_t settings) const {
    return settings_.at(settings);
  }

  Target target_of(const search::lines::Subject& subject) const;
  search::lines::Subject subject_of(const Target& target);

 private:
  std::size_t settings_for(const std::vector<std::size_t>& ranges);
  std::vector<search::lines::SettingsSpan> settings_along(search::lines::Atlas::Chain chain);
  std::optional<std::vector<bool>> inert_along(search::lines::Atlas::Chain chain);

  Lab& lab_;
  std::string variant_;
  std::vector<std::vector<std::size_t>> settings_;
  search::lines::Atlas atlas_;
};

}  // namespace culprit::run
