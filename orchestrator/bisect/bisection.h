#pragma once

#include <vector>

#include "bisect/gather.h"
#include "bisect/search_spec.h"
#include "bisect/terrain.h"
#include "control/controller.h"
#include "model/report.h"
#include "search/planner.h"

namespace culprit::run {

/// What one workload's evidence is, and what the planner makes of it.
struct WorkloadState {
  std::string workload;
  Gathered gathered;
  search::Answer answer;
};

/// The search of a range, under each of its workloads.
class Bisection : public Strategy {
 public:
  Bisection(Lab& lab, SearchSpec spec);

  /// Throws model::InputError if a metric cannot be read, or if nothing in the range works.
  std::vector<Order> next(const std::vector<Order>& pending, std::size_t slots) override;

  /// Plans from what the ledger holds now, without asking for anything.
  void review() { plan({}, 1); }

  const SearchSpec& spec() const { return spec_; }
  const Terrain& terrain() const { return terrain_; }
  /// As of the last next() or review().
  const std::vector<WorkloadState>& states() const { return states_; }
  model::Estimate remaining() const;
  /// Nothing before a build and a run have been timed.
  std::optional<double> seconds_left() const;

 private:
  void plan(const std::vector<Order>& pending, std::size_t slots);
  WorkloadState plan_workload(const config::Workload& workload, const std::vector<Order>& pending,
                              std::size_t slots);
  search::Question question_for(const Gathered& gathered, std::size_t slots) const;
  void refuse_unreadable_metrics(const WorkloadState& state) const;
  void refuse_if_nothing_works(const WorkloadState& state) const;

  Lab& lab_;
  SearchSpec spec_;
  Terrain terrain_;
  std::vector<WorkloadState> states_;
};

}  // namespace culprit::run
