#include "bisect/bisection.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "machine/machine.h"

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

search::Question Bisection::question_for(const WorkloadState& state, std::size_t slots) const {
  const auto leads = leads_.find(model::without_point(state.workload));
  const config::Search& search = project_.settings().search;
  const auto workloads = static_cast<double>(spec_.workloads.size());
  const model::Policy policy{
      .confidence = 1 - (1 - search.confidence) / workloads,
      .resolution = search.resolution,
      .build_cost = search.build_cost.value_or(measured_build_cost(state.gathered)),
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
          spec_.failure_rate ? spec_.failure_rate : search.failure_rate,
          leads == leads_.end() ? std::vector<model::CommitId>() : leads->second,
          state.can_be_profiled ? profile_cost_ : std::nullopt,
          waives_checks_};
}

void Bisection::allow_profiles(const build::ArtifactCache& cache) {
  const config::Settings& settings = project_.settings_of(spec_.variant);
  if (!(settings.search.profiles || spec_.wants_suspects) ||
      std::exchange(has_priced_profiles_, true)) {
    return;
  }
  const std::string digest =
      results_.build_of(project_.target_at(spec_.new_end, spec_.variant)).artifact;
  const auto artifact = digest.empty() ? std::nullopt : cache.find(digest);
  has_priced_profiles_ = artifact.has_value();
  profile_cost_ =
      artifact ? machine::machine_for(settings)->cost_of_profile(*artifact) : std::nullopt;
  if (profile_cost_ && spec_.wants_suspects) {
    profile_cost_ = 0;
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
    state.can_be_profiled = pointers_.add_hints(workload, state.gathered);
    for (const state::ProbeRequest& request : pending) {
      const config::Settings& settings = project_.settings();
      if (!request.runs() || request.workload == workload.name ||
          (settings.machine.share_boots &&
           place_of(settings, request.workload) > place_of(settings, workload.name))) {
        state.gathered.record.pending.push_back(range_.task_of(request));
      }
    }
    state.answer =
        search::plan_search(range_.graph(), state.gathered.record, question_for(state, slots));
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

bool Bisection::note_leads() {
  std::map<std::string, std::vector<model::CommitId>> leads;
  for (const WorkloadState& state : states_) {
    std::vector<model::CommitId> named;
    for (const model::Step& step : state.answer.report.steps) {
      if (step.span.commits == 1) {
        named.push_back(step.span.after);
      }
    }
    std::vector<model::CommitId> own = pointers_.reverts_of(named, !spec_.top);
    if (!model::point_of(state.workload).empty()) {
      own.insert(own.end(), named.begin(), named.end());
    }
    for (const model::CommitId& commit : own) {
      leads[model::without_point(state.workload)].push_back(commit);
    }
  }
  return std::exchange(leads_, leads) != leads;
}

// Workloads take turns, so that each shows its ends early and they reuse each other's builds. After
// that, the point of a sweep whose ends differ most goes ahead, and finds the commits for the rest.
std::vector<const WorkloadState*> Bisection::turns() const {
  std::map<std::string, std::size_t> runs;
  std::vector<const WorkloadState*> turns;
  for (const WorkloadState& state : states_) {
    runs[model::without_point(state.workload)] += state.gathered.record.runs.size();
    turns.push_back(&state);
  }
  std::ranges::stable_sort(turns, {}, [&](const WorkloadState* state) {
    const std::string sweep = model::without_point(state->workload);
    std::optional<double> change;
    for (const model::MetricReport& metric : state->answer.report.metrics) {
      if (metric.total && metric.metric.bisect && sweep != state->workload) {
        change = std::min(change.value_or(0), -metric.total->magnitude);
      }
    }
    return std::pair(runs.at(sweep), change);
  });
  return turns;
}

std::vector<state::ProbeRequest> Bisection::plan(const std::vector<state::ProbeRequest>& pending,
                                                 std::size_t slots) {
  const auto plan_each = [&] {
    states_.clear();
    for (const std::string& name : spec_.workloads) {
      states_.push_back(plan_workload(
          state::workload_named(project_.settings_of(spec_.variant), name), pending, slots));
    }
  };
  plan_each();
  if (note_leads()) {
    plan_each();
  }
  if (spec_.top && states_.size() > 1) {
    compete_for_top(pending, slots);
  }
  // A shared boot goes on to the last workload that has anything left to learn.
  std::string last_open;
  for (const WorkloadState& state : states_) {
    last_open = state.answer.report.finished ? last_open : state.workload;
  }
  const bool shares_boots = project_.settings().machine.share_boots && !last_open.empty();
  std::vector<state::ProbeRequest> requests;
  for (const WorkloadState* state : turns()) {
    for (const search::Task& task : state->answer.tasks) {
      const bool profiles = task.kind == model::Work::Profile;
      requests.push_back(
          range_.request_of(task, shares_boots && !profiles ? last_open : state->workload));
      const config::Workload& workload =
          state::workload_named(project_.settings_of(spec_.variant), state->workload);
      if (profiles && machine::profiles_by_metric(workload)) {
        requests.back().metric = workload.metrics.at(task.metric).judged.name;
      }
    }
  }
  if (spec_.wants_suspects) {
    std::erase_if(requests, [&](const state::ProbeRequest& request) {
      const model::CommitId& commit = *request.targets.front().commit;
      const bool has_ends = std::ranges::all_of(states_, [](const WorkloadState& state) {
        return !state.answer.report.metrics.empty() && state.answer.report.metrics.front().total;
      });
      return !request.runs() && has_ends && commit != spec_.old_end && commit != spec_.new_end;
    });
  }
  requests.resize(std::min(requests.size(), slots));
  return requests;
}

}  // namespace culprit::bisect
