#pragma once

#include <set>
#include <string>
#include <vector>

#include "bisect/search_range.h"
#include "search/record.h"

// From the results to the planner's evidence.
namespace culprit::bisect {

struct Gathered {
  search::Record record;
  std::vector<model::Measurement> measurements;
  std::vector<std::string> series;
  std::set<std::string> differing_files;  ///< Between fresh builds of one commit.
  double build_seconds = 0;               ///< Medians; 0 if there is none yet.
  double run_seconds = 0;
};

/// Everything under one workload. Where the search has several, metrics are named after theirs.
Gathered gather(const db::Store& store, const config::Settings& settings, state::Results& results,
                const SearchRange& range, const SearchSpec& spec, const config::Workload& workload);

/// Tells the searches that share these series that the machine may have changed since their last
/// run, so that they take no drift since then for a step.
void mark_pause(const db::Store& store, const std::vector<const state::Series*>& series);

}  // namespace culprit::bisect
