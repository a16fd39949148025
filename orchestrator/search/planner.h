#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/policy.h"
#include "model/report.h"
#include "search/graph/search_graph.h"
#include "search/record.h"
#include "search/tuning.h"

namespace culprit::search {

struct Question {
  model::Policy policy;
  std::vector<model::CommitId> suspects;  ///< Commits that are likely, and are tried first.
  /// The range up to here was searched earlier, and has since grown by a night's commits.
  std::optional<model::CommitId> searched_until;
  /// Answer::magnitudes of the other workloads, with which this one competes for Policy::top.
  std::vector<double> rivals;
  std::optional<double> failure_rate;  ///< Look for failures that are as rare as this.
  /// Commits that are tried first too, without being thought any likelier.
  std::vector<model::CommitId> leads;
  /// How many runs take as long as one profile. Empty if none is to be made.
  std::optional<double> profile_cost;
  bool waives_checks = false;  ///< What only waits for its checks is reported as found.
};

/// Where the build settings change on the main line; parallel to Report::switches.
struct SwitchedSettings {
  std::size_t from = 0;
  std::size_t to = 0;
};

struct Answer {
  /// Most useful first, at most the policy's slots. None, with none pending, means finished.
  std::vector<Task> tasks;
  /// The findings and the axis. What only the store or the repository knows is left empty.
  model::Report report;
  std::vector<SwitchedSettings> switched;
  model::Estimate remaining;
  /// The commits that stand in for ends that cannot be measured.
  std::optional<model::CommitId> moved_old_end;
  std::optional<model::CommitId> moved_new_end;
  /// Commits that make a step which the new end does not owe to them, since the same change came
  /// another way too, or a merge took it out again.
  std::vector<model::CommitId> without_effect;
  std::vector<double> magnitudes;  ///< Of the likely steps that Policy::only allows.
  /// If the first runs of every build measure unlike its later ones: how many. Nothing is named.
  std::size_t cold_runs = 0;
};

/// What the evidence says, and what to do next. It keeps no state: equal arguments give an equal
/// answer, which is why resuming a search is running it again. `graph` only learns its hints.
Answer plan_search(SearchGraph& graph, const Record& record, const Question& question);

}  // namespace culprit::search
