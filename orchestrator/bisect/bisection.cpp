#include "bisect/bisection.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace culprit::bisect {
namespace {

constexpr double cheapest_build = 0.125;
constexpr double dearest_build = 512;

/// Rounded to a power of two, so that the plan does not waver with every new timing.
double measured_build_cost(const Gathered& gathered) {
  if (gathered.build_seconds <= 0 || gathered.run_seconds <= 0) {
    return model::Policy().build_cost;
  }
  const double cost =
      std::exp2(std::round(std::log2(gathered.build_seconds / gathered.run_seconds)));
  return std::clamp(cost, cheapest_build, dearest_build);
}

}  // namespace

Bisection::Bisection(const db::Store& store, const state::Project& project, state::Results& results,
                     SearchSpec spec)
    : store_(store),
      project_(project),
      results_(results),
      spec_(std::move(spec)),
      range_(store, project, results, spec_) {}

search::Question Bisection::question_for(const Gathered& gathered, std::size_t slots) const {
  const config::Search& search = project_.settings().search;
  const auto workloads = static_cast<double>(spec_.workloads.size());
  const model::Policy policy{
      .confidence = 1 - (1 - search.confidence) / workloads,
      .resolution = search.resolution,
      .build_cost = search.build_cost.value_or(measured_build_cost(gathered)),
      .seed = search.seed,
      .slots = slots,
      .only = spec_.only,
      .top = spec_.top,
      .expect = spec_.expect,
      .expect_sign = spec_.expect_sign,
      .stop_at_merges = spec_.stop_at_merges};
  return {policy,
          spec_.suspects,
          spec_.searched_until,
          rivals_,
          {},
          spec_.failure_rate ? spec_.failure_rate : search.failure_rate};
}

void Bisection::waive_checks() {
  for (WorkloadState& state : states_) {
    model::Report& report = state.answer.report;
    const model::Report& unchecked = state.answer.unchecked;
    report.steps = unchecked.steps;
    report.minor_steps = unchecked.minor_steps;
    report.failures = unchecked.failures;
    std::erase_if(report.undecided, [&](const model::Undecided& open) {
      return std::ranges::any_of(report.steps, [&](const model::Step& step) {
        return step.span.after == open.span.after && step.span.metric == open.span.metric;
      });
    });
  }
}

WorkloadState Bisection::plan_workload(const config::Workload& workload,
                                       const std::vector<state::ProbeRequest>& pending,
                                       std::size_t slots) {
  WorkloadState state{.workload = workload.name};
  // A commit on a branch can have new build settings, whose evidence then has to be added.
  for (std::size_t known = 0; known != range_.settings_count();) {
    known = range_.settings_count();
    state.gathered =
        gather(store_, project_.settings_of(spec_.variant), results_, range_, spec_, workload);
    for (const state::ProbeRequest& request : pending) {
      if (!request.runs() || request.workload == workload.name) {
        state.gathered.record.pending.push_back(range_.task_of(request));
      }
    }
    state.answer = search::plan_search(range_.graph(), state.gathered.record,
                                       question_for(state.gathered, slots));
  }
  return state;
}

void Bisection::compete_for_top(const std::vector<state::ProbeRequest>& pending,
                                std::size_t slots) {
  for (WorkloadState& state : states_) {
    for (const WorkloadState& other : states_) {
      for (const double magnitude :
           &other == &state ? std::vector<double>() : other.answer.magnitudes) {
        // Of equal steps, that of the earlier workload wins.
        rivals_.push_back(std::nextafter(magnitude, &other < &state ? 2 * magnitude : 0));
      }
    }
    state = plan_workload(
        state::workload_named(project_.settings_of(spec_.variant), state.workload), pending, slots);
    rivals_.clear();
  }
}

std::vector<state::ProbeRequest> Bisection::plan(const std::vector<state::ProbeRequest>& pending,
                                                 std::size_t slots) {
  states_.clear();
  for (const std::string& name : spec_.workloads) {
    states_.push_back(plan_workload(
        state::workload_named(project_.settings_of(spec_.variant), name), pending, slots));
  }
  if (spec_.top && states_.size() > 1) {
    compete_for_top(pending, slots);
  }
  // Workloads take turns, so that each shows its ends early and they reuse each other's builds.
  std::vector<const WorkloadState*> turns;
  turns.reserve(states_.size());
  for (const WorkloadState& state : states_) {
    turns.push_back(&state);
  }
  std::ranges::stable_sort(
      turns, {}, [](const WorkloadState* state) { return state->gathered.record.runs.size(); });
  std::vector<state::ProbeRequest> requests;
  for (const WorkloadState* state : turns) {
    for (const search::Task& task : state->answer.tasks) {
      requests.push_back(range_.request_of(task, state->workload));
    }
  }
  requests.resize(std::min(requests.size(), slots));
  return requests;
}

}  // namespace culprit::bisect
