#include "proof/explain/explain.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/errors.h"
#include "proof/direct_run.h"
#include "proof/explain/call_changes.h"
#include "proof/explain/profile.h"
#include "proof/explain/profiled_runs.h"
#include "support/text.h"

namespace culprit::proof {
namespace {

constexpr std::size_t enough_samples = 10'000;
constexpr std::size_t least_sampled_runs = 3;
constexpr std::size_t most_sampled_runs = 10;
/// Instructions differ in what they cost, so this share of a step is enough to account for it.
constexpr double least_accounted = 1.0 / 3;

bool mostly_unknown(const Profile& profile) {
  const auto count = [&](const char* name) {
    return profile.functions.contains(name) ? profile.functions.at(name).samples : 0;
  };
  return 2 * count(machine::unknown_code_entry) >
         profile.samples() - count(machine::user_space_entry) - count(machine::idle_entry);
}

std::string describe_sampling(const std::vector<ProfilePair>& pairs) {
  const ProfilePair all = sum_of(pairs);
  std::string method = fmt::format("From {} {}, in {} of each commit.",
                                   support::count_of(all[0].samples() + all[1].samples(), "sample"),
                                   all[1].source, support::count_of(pairs.size(), "run"));
  method += all[1].caveat.empty() ? "" : " " + all[1].caveat;
  if (mostly_unknown(all[1])) {
    method +=
        " Most of the kernel's time lay outside its symbols: in modules, or the kernel was moved "
        "(turn KASLR off).";
  }
  return method;
}

class Explainer {
 public:
  Explainer(state::Session& session, std::array<state::Target, 2> targets,
            const bisect::MeasuredStep& step)
      : sides(std::move(targets)), session_(session), step_(step) {
    if (sides[0].commit && sides[1].commit) {
      touched_ = session.project.repository().changed_files(*sides[0].commit, *sides[1].commit);
    }
    if (!step.span.metric.empty()) {
      child_is_slower_ = step.span.difference.regression != (step.span.side == model::Side::Old);
    }
  }

  /// Without functions if the instructions do not account for the step; its method then says why.
  bisect::Explanation by_counting() const {
    std::array<CountedRun, 2> runs;
    for (const std::size_t side : {0, 1}) {
      spdlog::info("counting the instructions of {}", describe(sides.at(side)));
      runs.at(side) = count_run(session_, step_, sides.at(side));
    }
    std::string method = describe_counts(runs);
    if (const std::string doubt = why_not_instructions(runs); !doubt.empty()) {
      return {.method = method + " " + doubt};
    }
    CallChanges changes =
        compare_calls(runs[0].calls, runs[1].calls, touched_,
                      child_is_slower_.value_or(runs[1].calls.total() >= runs[0].calls.total()));
    if (changes.offset) {
      method +=
          " Other functions moved the other way, as when a workload runs for a fixed time. Shares "
          "are of the functions that moved with the step.";
    }
    return {std::move(changes.functions), std::move(method), std::move(changes.stacks)};
  }

  bisect::Explanation by_sampling(std::optional<std::size_t> runs) const {
    std::vector<ProfilePair> pairs;
    const auto least_samples = [&] {
      const ProfilePair all = sum_of(pairs);
      return std::min(all[0].samples(), all[1].samples());
    };
    while (pairs.size() < runs.value_or(least_samples() < enough_samples ? most_sampled_runs
                                                                         : least_sampled_runs)) {
      ProfilePair pair;
      for (const std::size_t side : {pairs.size() % 2, 1 - pairs.size() % 2}) {
        spdlog::info("profiling {} (run {})", describe(sides.at(side)), pairs.size() + 1);
        pair.at(side) = sample_run(session_, step_, sides.at(side));
      }
      pairs.push_back(std::move(pair));
    }
    if (least_samples() == 0) {
      throw model::InputError(
          "the workload ended before a single sample was taken. Make it run for a second or more");
    }
    const bool gained = child_is_slower_.value_or(true);
    const auto [before, after] = call_trees_of(pairs);
    CallChanges calls = compare_calls(before, after, {}, gained);
    std::vector<model::FunctionTime> functions = compare_profiles(pairs, touched_, gained);
    for (model::FunctionTime& function : functions) {
      const auto same =
          std::ranges::find(calls.functions, function.name, &model::FunctionTime::name);
      if (same != calls.functions.end()) {
        function.callers = same->callers;
      }
    }
    return {std::move(functions), describe_sampling(pairs), std::move(calls.stacks)};
  }

  std::array<state::Target, 2> sides;

 private:
  std::string describe_counts(const std::array<CountedRun, 2>& runs) const {
    const config::Settings& settings = session_.project.settings_of(step_.variant);
    const bool is_of_boot =
        state::workload_named(settings, step_.workload).intervals.contains(step_.metric);
    const auto before = static_cast<double>(runs[0].calls.total());
    const auto after = static_cast<double>(runs[1].calls.total());
    std::string text = fmt::format(
        "The {} ran {:.1f} million instructions{} before and {:.1f} million after ({}), counted "
        "under emulation.",
        settings.machine.is_this_host() ? "command" : "guest", before / 1e6,
        is_of_boot ? " in booting" : "", after / 1e6,
        support::format_change(after / std::max(before, 1.0) - 1));
    if (runs[0].idle && runs[1].idle && !is_of_boot && !settings.machine.is_this_host()) {
      text += fmt::format(" It was idle for {:.2f} s before and {:.2f} s after.", *runs[0].idle,
                          *runs[1].idle);
    }
    return text;
  }

  /// Those that the step's metric is about.
  double instructions_in(const CountedRun& run) const {
    const auto all = static_cast<double>(run.calls.total());
    const auto user = static_cast<double>(run.calls.total(machine::user_space_entry));
    if (step_.metric == "sys" || step_.metric == "kernel_instructions") {
      return all - user;
    }
    return step_.metric == "user" || step_.metric == "user_instructions" ? user : all;
  }

  /// Empty if the instructions account for the step. On the instruction clock nothing else takes
  /// time but waiting, so a metric that still shows the step there speaks for them too.
  std::string why_not_instructions(const std::array<CountedRun, 2>& runs) const {
    const model::Difference& step = step_.span.difference;
    const double size = std::log(step.after / step.before);
    const double cost = std::copysign(size, child_is_slower_.value_or(true) ? 1 : -1);
    if (!std::isfinite(size) ||
        std::log(instructions_in(runs[1]) / instructions_in(runs[0])) / cost >= least_accounted) {
      return {};
    }
    const double idle = runs[1].idle.value_or(0) - runs[0].idle.value_or(0);
    if (idle / std::min(runs[0].real, runs[1].real) / cost >= least_accounted) {
      return "So the instructions do not account for the step; its cause is likely waiting.";
    }
    if (runs[0].value && runs[1].value &&
        std::log(*runs[1].value / *runs[0].value) / size >= least_accounted) {
      return {};
    }
    return "So the instructions do not account for the step; its cause is likely caches, layout "
           "or waiting. `culprit verify --layout` tests for layout.";
  }

  state::Session& session_;
  const bisect::MeasuredStep& step_;
  std::vector<std::string> touched_;
  std::optional<bool> child_is_slower_;  ///< Unknown without a step.
};

bisect::Explanation explain_sides(state::Session& session,
                                  const std::array<state::Target, 2>& sides,
                                  const bisect::MeasuredStep& step, const ExplainRequest& request,
                                  const control::Drive& drive) {
  const auto machine = machine::machine_for(session.project.settings_of(step.variant));
  const bool counts = !request.sample && machine->can_count();
  if (!counts) {
    machine->check_profiler();
  }
  const Explainer explainer(session, sides, step);
  EnsureBuilt builds(session, {explainer.sides.begin(), explainer.sides.end()});
  drive(builds, {});
  bisect::Explanation found;
  if (counts) {
    found = explainer.by_counting();
  }
  if (found.functions.empty()) {
    const std::string counted = found.method.empty() ? "" : found.method + " ";
    machine->check_profiler();
    found = explainer.by_sampling(request.runs);
    found.method.insert(0, counted);
  }
  return found;
}

}  // namespace

bisect::Explanation explain(state::Session& session, const bisect::MeasuredStep& step,
                            const ExplainRequest& request, const control::Drive& drive) {
  bisect::Explanation found =
      explain_sides(session,
                    {session.project.target_at(step.span.before, step.variant),
                     session.project.target_at(step.span.after, step.variant)},
                    step, request, drive);
  bisect::store_explanation(session.state.store(), step, found);
  return found;
}

bisect::Explanation explain(state::Session& session, const std::array<state::Target, 2>& sides,
                            const std::string& workload, const ExplainRequest& request,
                            const control::Drive& drive) {
  return explain_sides(session, sides, {.variant = sides[0].variant, .workload = workload}, request,
                       drive);
}

}  // namespace culprit::proof
