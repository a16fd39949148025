#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bisect/gather.h"
#include "bisect/pointers.h"
#include "bisect/search_range.h"
#include "bisect/search_spec.h"
#include "build/artifact_cache.h"
#include "model/report.h"
#include "search/planner.h"
#include "state/results.h"

namespace culprit::bisect {

/// What one workload's evidence is, and what the planner makes of it.
struct WorkloadState {
  std::string workload;
  Gathered gathered;
  search::Answer answer;
  bool can_be_profiled = true;
};

/// The plan for a range, under each of its workloads, from the results so far.
class Bisection {
 public:
  Bisection(const db::Store& store, const state::Project& project, state::Results& results,
            SearchSpec spec);

  /// Lets plans ask for profiles, of artifacts that are in this cache.
  void allow_profiles(const build::ArtifactCache& cache);

  /// Plans anew, and gives at most `slots` requests.
  std::vector<state::ProbeRequest> plan(const std::vector<state::ProbeRequest>& pending = {},
                                        std::size_t slots = 1);

  /// Later plans report the findings that only wait for their checks.
  void waive_checks() { waives_checks_ = true; }

  const SearchSpec& spec() const { return spec_; }
  const SearchRange& range() const { return range_; }
  /// As of the last plan.
  const std::vector<WorkloadState>& states() const { return states_; }

 private:
  WorkloadState plan_workload(const config::Workload& workload,
                              const std::vector<state::ProbeRequest>& pending, std::size_t slots);
  /// Plans each workload again, now that the steps of the others are known.
  void compete_for_top(const std::vector<state::ProbeRequest>& pending, std::size_t slots);
  search::Question question_for(const WorkloadState& state, std::size_t slots) const;
  /// Notes the commits that the points of each sweep have named, and the reverts of named commits.
  /// Returns whether any is new.
  bool note_leads();
  std::vector<const WorkloadState*> turns() const;

  const db::Store& store_;
  const state::Project& project_;
  state::Results& results_;
  SearchSpec spec_;
  SearchRange range_;
  Pointers pointers_{store_, project_, range_};
  std::optional<double> profile_cost_;
  bool has_priced_profiles_ = false;
  bool waives_checks_ = false;
  std::vector<WorkloadState> states_;
  std::vector<double> rivals_;  ///< Of the workload that is being planned.
  std::map<std::string, std::vector<model::CommitId>> leads_;  ///< By sweep.
};

}  // namespace culprit::bisect
