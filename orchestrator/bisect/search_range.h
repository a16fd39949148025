#pragma once

#include <string>
#include <vector>

#include "bisect/search_spec.h"
#include "search/graph/search_graph.h"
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

  search::SearchGraph& graph() { return graph_; }
  const search::SearchGraph& graph() const { return graph_; }

  /// How many combinations of build settings the commits looked at so far have.
  std::size_t settings_count() const { return settings_.size(); }
  const std::vector<std::size_t>& ranges_in(std::size_t settings) const {
    return settings_.at(settings);
  }

  state::Target target_of(const search::Subject& subject) const;
  state::ProbeRequest request_of(const search::Task& task, const std::string& workload) const;
  search::Task task_of(const state::ProbeRequest& request);

 private:
  std::size_t settings_for(const std::vector<std::size_t>& ranges);
  std::vector<search::SettingsSpan> settings_along(search::CommitFacts::Commits chain);
  std::optional<std::vector<bool>> inert_among(search::CommitFacts::Commits chain);

  const db::Store& store_;
  const state::Project& project_;
  const state::Results& results_;
  std::string variant_;
  std::vector<std::vector<std::size_t>> settings_;
  search::SearchGraph graph_;
};

}  // namespace culprit::bisect
