#include "bisect/bisection.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/errors.h"

namespace culprit::run {
namespace {

constexpr double cheapest_build = 0.125;
constexpr double dearest_build = 512;

// The two kinds are declared alike.
static_assert(static_cast<int>(Order::Kind::CleanBuild) ==
                  static_cast<int>(search::Task::Kind::CleanBuild) &&
              static_cast<int>(Order::Kind::Run) ==
                  static_cast<int>(search::Task::Kind::Run));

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

Bisection::Bisection(Lab& lab, SearchSpec spec)
    : lab_(lab), spec_(std::move(spec)), terrain_(lab, spec_) {}

search::Question Bisection::question_for(const Gathered& gathered, std::size_t slots) const {
  const config::Search& search = lab_.settings().search;
  const auto workloads = static_cast<double>(spec_.workloads.size());
  model::Policy policy{.confidence = 1 - (1 - search.confidence) / workloads,
                       .resolution = search.resolution,
                       .build_cost = search.build_cost.value_or(measured_build_cost(gathered)),
                       .seed = search.seed,
                       .slots = slots,
                       .top = spec_.top,
                       .expect = spec_.expect};
  if (!spec_.only.empty()) {
    policy.only =
        spec_.only == "regressions" ? model::Only::Regressions : model::Only::Improvements;
  }
  return {spec_.old_end, spec_.new_end, policy, spec_.suspects, spec_.searched_until};
}

WorkloadState Bisection::plan_workload(const config::Workload& workload,
                                       const std::vector<Order>& pending, std::size_t slots) {
  WorkloadState state{.workload = workload.name};
  // Going down into a merge can meet new build settings, whose evidence then has to be added.
  for (std::size_t known = 0; known != terrain_.settings_count();) {
    known = terrain_.settings_count();
    state.gathered = gather(lab_, terrain_, spec_, workload);
    for (const Order& order : pending) {
      if (order.kind != Order::Kind::Run || order.workload == workload.name) {
        auto& task = state.gathered.record.pending.emplace_back();
        task.kind = static_cast<search::Task::Kind>(order.kind);
        for (const Target& target : order.targets) {
          task.subjects.push_back(terrain_.subject_of(target));
        }
      }
    }
    state.answer = search::plan_search(terrain_.atlas(), state.gathered.record,
                                              question_for(state.gathered, slots));
  }
  return state;
}

void Bisection::plan(const std::vector<Order>& pending, std::size_t slots) {
  states_.clear();
  for (const std::string& name : spec_.workloads) {
    states_.push_back(
        plan_workload(workload_named(lab_.settings_of(spec_.variant), name), pending, slots));
  }
}

std::vector<Order> Bisection::next(const std::vector<Order>& pending, std::size_t slots) {
  plan(pending, slots);
  std::vector<const WorkloadState*> turns;
  for (const WorkloadState& state : states_) {
    refuse_unreadable_metrics(state);
    refuse_if_nothing_works(state);
    turns.push_back(&state);
  }
  // Workloads take turns, so that each shows its ends early and they reuse each other's builds.
  std::ranges::stable_sort(
      turns, {}, [](const WorkloadState* state) { return state->gathered.record.runs.size(); });
  std::vector<Order> orders;
  for (const WorkloadState* state : turns) {
    for (const search::Task& task : state->answer.tasks) {
      Order order{.kind = static_cast<Order::Kind>(task.kind),
                  .workload = task.kind == search::Task::Kind::Run ? state->workload : ""};
      for (const search::Subject& subject : task.subjects) {
        order.targets.push_back(terrain_.target_of(subject));
      }
      if (orders.size() < slots) {
        orders.push_back(std::move(order));
      }
    }
  }
  return orders;
}

// One commit that prints nothing is that commit's failure; two, with never a value, are a mistake
// in the config.
void Bisection::refuse_unreadable_metrics(const WorkloadState& state) const {
  const config::Workload& workload =
      workload_named(lab_.settings_of(spec_.variant), state.workload);
  for (std::size_t metric = 0; metric < workload.metrics.size(); ++metric) {
    std::size_t commits = 0;
    bool ever_read = false;
    std::string problem;
    for (const std::string& key : state.gathered.series) {
      const Series& series = lab_.ledger().series(key, workload);
      commits += series.completed_commits.size();
      ever_read = ever_read || series.ever_read[metric];
      problem = series.problems[metric].empty() ? problem : series.problems[metric];
    }
    if (!ever_read && commits >= (state.answer.report.finished ? 1 : 2)) {
      throw model::InputError(problem + "\nThe runs so far are stored, and will be read again.");
    }
  }
}

void Bisection::refuse_if_nothing_works(const WorkloadState& state) const {
  const search::Record& record = state.gathered.record;
  const bool ran = std::ranges::any_of(
      record.runs, [](const search::RunRecord& run) { return !run.observation.failure; });
  // Where the shell finds no such program at either end, more builds would only say the same.
  const auto lacks_program = [&](const model::CommitId& end) {
    return std::ranges::any_of(record.runs, [&](const search::RunRecord& run) {
      return run.subject.commit == end && run.reason.find(" exited with 127") != std::string::npos;
    });
  };
  const bool hopeless = state.answer.report.finished ||
                        (lacks_program(spec_.old_end) && lacks_program(spec_.new_end));
  if (ran || !hopeless) {
    return;
  }
  // The cause then lies outside the commits, and once it is mended they deserve another try.
  std::string reason;
  model::CommitId example = spec_.old_end;
  db::Transaction transaction = lab_.store().transaction();
  for (const auto& [subject, build] : record.builds) {
    if (lab_.build_of(terrain_.target_of(subject)).reason != skipped_by_hand) {
      lab_.store().add_overrule(subject.commit.hex(), false, "nothing in the range worked");
    }
    if (reason.empty() || subject.commit == spec_.new_end) {
      example = subject.commit;
      reason = build.reason;
    }
  }
  transaction.commit();
  if (!record.runs.empty()) {
    example = record.runs.front().subject.commit;
    reason = record.runs.front().reason;
  }
  throw model::InputError(fmt::format(
      "no commit that was tried in {} {}. For {}: {}\nSee `culprit log {}`, then mend {} or the "
      "host",
      spec_.range, record.runs.empty() ? "builds or can be tested" : "runs the workload",
      example.brief(), reason, example.brief(), lab_.settings().file.string()));
}

model::Estimate Bisection::remaining() const {
  model::Estimate total;
  for (const WorkloadState& state : states_) {
    total.builds = std::max(total.builds, state.answer.remaining.builds);
    total.runs += state.answer.remaining.runs;
  }
  return total;
}

std::optional<double> Bisection::seconds_left() const {
  double seconds = remaining().builds * states_.at(0).gathered.build_seconds;
  for (const WorkloadState& state : states_) {
    if (state.gathered.run_seconds <= 0) {
      return std::nullopt;
    }
    seconds += state.answer.remaining.runs * state.gathered.run_seconds;
  }
  return seconds / lab_.settings().search.jobs;
}

}  // namespace culprit::run
