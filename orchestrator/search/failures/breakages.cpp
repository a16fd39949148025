#include "search/failures/breakages.h"

#include <algorithm>

#include "search/failures/broken_stretches.h"

namespace culprit::search {
namespace {

/// If the two only failed now and then, at whatever rate, three failures of a commit and so many
/// good runs of its parent would be seen less than once in 150 times.
constexpr std::size_t runs_of_a_working_parent = 5;

constexpr auto failure_purpose = "to see that the failure follows the commit";

}  // namespace

// Only the ends are urgent: the edges of other stretches still move.
Breakages::Breakages(const Trials& trials, Checks& checks, Answer& answer) : trials_(trials) {
  // With nothing to compare with, a second try would prove nothing yet.
  const bool anything_built = std::ranges::any_of(
      trials.record().builds, [](const auto& entry) { return !entry.second.successes.empty(); });
  for (model::FailedStretch& failure : broken_stretches(trials)) {
    if (trials.question().waives_checks) {
      answer.report.failures.push_back(failure);
      continue;
    }
    const auto first = to_confirm(failure.first);
    const auto last = to_confirm(failure.last);
    const bool at_an_end = failure.reaches_new_end || failure.first == answer.report.old_end;
    if (const auto& next = failure.reaches_new_end || !first ? last : first) {
      in_doubt_.emplace_back(failure, *next);
      // A test's first failure is tried again anyway, which vouches for the end as well.
      const bool urgent =
          at_an_end && !(trials.record().is_pass_or_fail() && failure.reaches_new_end);
      if (urgent && anything_built && (failure.reaches_new_end || first)) {
        checks.emplace(Stage::BrokenEnds, *next);
      }
    }
    const bool lasting = !at_an_end && !failure.first_is_exact && ends_confirm_each_other(failure);
    const auto later = first || !failure.first_is_exact ? first : to_clear_parent(failure);
    if (later && !lasting) {
      checks.emplace(Stage::BrokenCommits, *later);
      failure.first_is_exact = false;
    }
    if (failure.first_is_exact) {
      failure.step = step_into(trials.graph(), *trials.graph().find(failure.first), "",
                               {failure.kind, {0, 1}, {1, 1}});
    }
    if (lasting || !first || !last) {
      answer.report.failures.push_back(std::move(failure));
    }
  }
}

std::optional<Task> Breakages::to_confirm_around(const model::Step& step) const {
  const SearchGraph& graph = trials_.graph();
  for (const auto& [failure, check] : in_doubt_) {
    if (step.kind == model::Step::Kind::Range &&
        (std::ranges::count(step.candidates, failure.first) > 0 ||
         std::ranges::count(graph.parents(*graph.find(step.span.after)),
                            *graph.find(failure.last)) > 0)) {
      return check;
    }
  }
  return std::nullopt;
}

std::optional<Task> Breakages::to_confirm(const model::CommitId& commit) const {
  const Subject subject = trials_.subject(commit);
  const BuildRecord& build = trials_.record().builds.at(subject);
  if (build.state == model::BuildState::Built) {
    return to_confirm_runs(subject);
  }
  return build.failure_confirmed
             ? std::nullopt
             : std::optional(Task{Task::Kind::CleanBuild, {subject}, failure_purpose});
}

std::optional<Task> Breakages::to_confirm_runs(const Subject& subject) const {
  const Record& record = trials_.record();
  std::optional<Subject> control;
  bool failed = false;
  bool passed_since = false;
  for (std::size_t i = 0; i < record.runs.size(); ++i) {
    const RunRecord& run = record.runs[i];
    if (run.artifact == record.builds.at(subject).artifact || run.subject == subject) {
      if (passed_since) {
        return std::nullopt;
      }
      failed = true;
    } else if (!run.observation.failure && record.can_run(run.subject)) {
      control = run.subject;
      passed_since = failed;
    }
  }
  if (!control) {
    return std::nullopt;
  }
  return run_in_turn(passed_since ? std::vector{subject} : std::vector{*control, subject}, 1,
                     failure_purpose);
}

std::optional<Task> Breakages::to_clear_parent(const model::FailedStretch& failure) const {
  const Subject first = trials_.subject(failure.first);
  const Subject parent =
      trials_.subject(trials_.graph().parents(trials_.find(first)->commit).front());
  const Build& latest = trials_.builds().builds_of(parent).back();
  if (const auto since = trials_.record().builds.at(first).failing_since) {
    const bool is_repeated =
        !trials_.record().is_pass_or_fail() || trials_.builds().builds_of(parent).size() > 1;
    return (latest.fresh && latest.order > *since && is_repeated) || !failure.reaches_new_end
               ? std::nullopt
               : std::optional(rebuild(parent, failure_purpose));
  }
  if (auto check = trials_.builds().to_build_alike(parent, first)) {
    return check;
  }
  const std::size_t runs = trials_.levels().failures(latest.artifact).runs;
  if (runs < runs_of_a_working_parent) {
    return run_in_turn({parent}, runs_of_a_working_parent - runs, failure_purpose);
  }
  return std::nullopt;
}

// Another commit built between the failed builds of the stretch's two ends. That shows a lasting
// breakage as well as a second try would, though not which commit began it.
bool Breakages::ends_confirm_each_other(const model::FailedStretch& failure) const {
  const auto& builds = trials_.record().builds;
  const auto one = builds.at(trials_.subject(failure.first)).failing_since;
  const auto other = builds.at(trials_.subject(failure.last)).failing_since;
  return one && other && std::ranges::any_of(builds, [&](const auto& entry) {
           return std::ranges::any_of(entry.second.successes, [&](const Build& build) {
             return std::min(*one, *other) < build.order && build.order < std::max(*one, *other);
           });
         });
}

model::Step step_into(const SearchGraph& graph, Index commit, const std::string& metric,
                      const model::BadRuns& bad_runs) {
  return {.span = {.metric = metric,
                   .before = graph.id(graph.parents(commit).front()),
                   .after = graph.id(commit),
                   .difference = bad_runs.shares()},
          .merged_by = graph.merges_of(commit),
          .generation = commit,
          .bad_runs = bad_runs};
}

}  // namespace culprit::search
