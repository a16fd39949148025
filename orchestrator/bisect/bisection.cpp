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

/// A nightly search whose old end has moved up would else plan over the runs of all its years.
void forget_runs_before(const model::CommitId& commit, std::vector<search::RunRecord>& runs) {
  const auto first =
      std::ranges::find(runs, commit, [](const auto& run) { return run.subject.commit; });
  if (first != runs.end()) {
    const std::size_t block = first->observation.block;
    std::erase_if(runs, [&](const auto& run) { return run.observation.block < block; });
  }
}

}  // namespace

Bisection::Bisection(const db::Store& store, const state::Project& project, state::Results& results,
                     SearchSpec spec)
    : store_(store),
      project_(project),
      results_(results),
      spec_(std::move(spec)),
      range_(store, project, results, spec_),
      lines_(project.repository(), [this](const model::CommitId& commit) {
        return range_.task_of({.targets = {project_.target_at(commit, spec_.variant)}}).subjects[0];
      }) {}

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
      .stop_at_merges = spec_.stop_at_merges};
  return {policy, spec_.suspects, spec_.searched_until, rivals_};
}

confirm::Confirmed Bisection::confirmed_plan(const Gathered& gathered, std::size_t slots) {
  const confirm::Planner planner = [&](search::Record record) {
    if (spec_.searched_until == spec_.old_end) {
      forget_runs_before(spec_.old_end, record.runs);
    }
    return search::plan_search(range_.graph(), record, question_for(gathered, slots));
  };
  if (!spec_.confirms) {
    return {planner(gathered.record)};
  }
  const auto rate =
      spec_.failure_rate ? spec_.failure_rate : project_.settings().search.failure_rate;
  return confirm::plan_and_confirm(gathered, lines_, {slots, rate, spec_.searched_until}, planner);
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
    auto [answer, purposes] = confirmed_plan(state.gathered, slots);
    state.answer = std::move(answer);
    state.purposes = std::move(purposes);
    state.purposes.resize(state.answer.tasks.size());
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
    for (std::size_t task = 0; task < state->purposes.size(); ++task) {
      requests.push_back(range_.request_of(state->answer.tasks[task], state->workload));
      requests.back().purpose = state->purposes[task];
    }
  }
  requests.resize(std::min(requests.size(), slots));
  return requests;
}

}  // namespace culprit::bisect
