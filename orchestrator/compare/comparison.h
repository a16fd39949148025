#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "control/controller.h"
#include "model/comparison.h"
#include "search/comparison.h"

// What `culprit compare` does.
namespace culprit::compare {

struct CompareOptions {
  std::vector<std::string> names;
  std::vector<std::string> variants;
  std::vector<std::string> workloads;
  std::size_t most_rounds = search::ComparisonLimits().most_rounds;
  bool fresh = false;
};

struct Compared {
  model::Comparison comparison;
  bool shows_regression = false;
  state::SearchId search = 0;
};

/// Measures until it is decided or a limit is reached, and saves the outcome. Meanwhile `progress`
/// holds a line for each workload.
Compared run_comparison(state::Session& session, const CompareOptions& options,
                        const control::Drive& drive, const control::Limits& limits,
                        std::vector<std::string>& progress);

/// Its columns, for a list of searches.
std::string title_of(const state::StoredSearch& comparison);

/// The first column of the last comparison that has this ready-made artifact in another, and that
/// other column. Throws model::InputError if there is none.
std::array<state::Target, 2> against_baseline(const state::Session& session,
                                              const state::Target& ready_made);

}  // namespace culprit::compare
