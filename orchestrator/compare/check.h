#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bisect/started_search.h"
#include "compare/comparison.h"
#include "control/budget.h"

// What `culprit check` does.
namespace culprit::compare {

/// Work that is to be merged, as commits on top of its fork point.
struct Proposal {
  history::Range ends;
  std::string base_name;
  std::string name;
  state::Source source;
  bool is_unmerged = false;  ///< Its commits are culprit's own making.
};

/// `names` are one revision, or patch files, or none for the working tree. `base` may be empty.
/// Throws model::InputError.
Proposal proposal_of(const state::State& state, const config::Settings& settings,
                     const std::vector<std::string>& names, const std::string& base);

/// Searches the proposal's own commits for regressions.
model::Report search_proposal(const control::Budget& budget, const Proposal& proposal,
                              const CompareOptions& options,
                              const bisect::StartedSearch::Listener& listener);

/// Compares the proposal with its fork point and, if it is worse, finds the commits that make it
/// so.
Compared run_check(const control::Budget& budget, const Proposal& proposal, CompareOptions options,
                   std::vector<std::string>& progress);

}  // namespace culprit::compare
