#include "confirm/confirm.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "confirm/breakages.h"
#include "confirm/rate_search.h"
#include "confirm/steps.h"

namespace culprit::confirm {
namespace {

/// So many good runs in a row are seen one time in 32 if every other run fails.
constexpr std::size_t least_runs_of_the_new_end = 5;

void add_checks_of_builds(std::vector<Check>& checks, const std::vector<Check>& more) {
  for (const Check& check : more) {
    checks.emplace_back(check).judges_build = true;
  }
}

std::optional<Check> to_try_new_end(const model::Report& report, const ArtifactLevels& levels,
                                    const ComparableBuilds& builds, const Evidence& evidence) {
  const Subject end = subjects_of(evidence, report.new_end, report.new_end).first;
  if (!evidence.can_run(end)) {
    return std::nullopt;
  }
  std::set<Artifact> artifacts;
  std::size_t runs = 0;
  for (const Build& each : builds.builds_of(end)) {
    runs += artifacts.insert(each.artifact).second ? levels.failures(each.artifact).runs : 0;
  }
  if (runs >= least_runs_of_the_new_end ||
      std::ranges::any_of(report.failures, &model::FailedStretch::reaches_new_end)) {
    return std::nullopt;
  }
  return run_in_turn({end}, least_runs_of_the_new_end - runs, "to see whether it always works");
}

/// The commits whose completed runs gave the metric, and those whose did not.
std::array<std::set<model::CommitId>, 2> commits_by_figure(const Evidence& evidence,
                                                           std::size_t metric) {
  std::array<std::set<model::CommitId>, 2> commits;
  for (const search::RunRecord& run : evidence.record.runs) {
    if (!run.observation.failure) {
      commits.at(run.observation.values[metric] ? 0 : 1).insert(run.subject.commit);
    }
  }
  return commits;
}

/// The kinds of failure that only some runs have, each as a question.
std::vector<RateQuestion> rate_questions(model::Report& report, const Evidence& evidence,
                                         const ArtifactLevels& levels, const Question& question) {
  std::vector<RateQuestion> questions;
  if (question.failure_rate || levels.intermittent_failures().failed > 0) {
    questions.push_back({{}, question.failure_rate, question.searched_until});
  }
  for (std::size_t metric = 0; metric < report.metrics.size(); ++metric) {
    const auto [with, without] = commits_by_figure(evidence, metric);
    if (!with.empty() && !without.empty() && report.metrics[metric].metric.bisect) {
      questions.push_back({metric, {}, question.searched_until});
    }
    // The change over the part that has figures must not pass for that of the whole range.
    for (const model::CommitId& end : {report.old_end, report.new_end}) {
      if (without.contains(end) && !with.contains(end)) {
        report.metrics[metric].total.reset();
      }
    }
  }
  return questions;
}

void give_tasks(Confirmed& confirmed, std::vector<Check> checks, const Evidence& evidence,
                const ComparableBuilds& builds, std::size_t slots) {
  search::Answer& answer = confirmed.answer;
  answer.report.finished = answer.report.finished && checks.empty();
  answer.tasks.clear();
  std::set<Subject> busy;
  for (const Task& task : evidence.record.pending) {
    busy.insert(task.subjects.begin(), task.subjects.end());
  }
  for (Check& check : checks) {
    const auto& subjects = check.task.subjects;
    const bool own = !check.purpose.empty();
    // Its runs would be set aside, and so be asked for again and again.
    const auto odd = std::ranges::find_if_not(
        subjects, [&](const Subject& subject) { return builds.latest_counts(subject); });
    if (check.task.kind == Task::Kind::Run && odd != subjects.end() && !check.judges_build) {
      check = rebuild(*odd, "because its last build is unlike the others");
    }
    if (builds.reuse_misled() &&
        (check.task.kind == Task::Kind::Build || check.task.kind == Task::Kind::RoundTrip)) {
      check.task = {Task::Kind::FreshBuild, {subjects.front()}};
    }
    (check.task.kind == Task::Kind::Run ? answer.remaining.runs : answer.remaining.builds) +=
        own ? static_cast<double>(subjects.size()) : 0;
    const auto is_busy = [&](const Subject& subject) { return busy.contains(subject); };
    if (answer.tasks.size() < slots &&
        (check.purpose.empty() || std::ranges::none_of(subjects, is_busy))) {
      busy.insert(subjects.begin(), subjects.end());
      answer.tasks.push_back(check.task);
      confirmed.purposes.push_back(check.purpose);
    }
  }
}

}  // namespace

Confirmed plan_and_confirm(const Evidence& evidence, Lines& lines, const Question& question,
                           const Planner& planner) {
  const ArtifactLevels levels(evidence);
  const ComparableBuilds builds(evidence, levels);
  const Evidence comparable = builds.comparable();
  Confirmed confirmed{planner(comparable.record)};
  model::Report& report = confirmed.answer.report;
  report.builds_repeat = builds.repeat();
  if (builds.reuse_misled()) {
    report.notes.emplace_back(
        "A commit measured differently once it was built without caches and in an empty tree, so "
        "only such builds count. Look for a dependency that the build or its cache misses.");
  }
  if (builds.moved_at()) {
    report.environment_moved_at = builds.moved_at()->started_at;
  }

  std::vector<Check> checks;
  add_checks_of_builds(checks, builds.checks());
  // An end may have been a probe of an earlier search, or stand in for one that does not build.
  for (const model::CommitId& id : {confirmed.answer.moved_old_end.value_or(report.old_end),
                                    confirmed.answer.moved_new_end.value_or(report.new_end)}) {
    const Subject end = subjects_of(comparable, id, id).first;
    if (comparable.can_run(end) && builds.fresh_builds_of(end) == 0) {
      checks.push_back(rebuild(end, "since no cache may vouch for an end"));
    }
  }
  if (!checks.empty()) {
    hold_back(report, [](const model::Step&) { return model::OpenStep::Reason::Unfinished; });
  }
  const PendingChecks breakages =
      confirm_breakages(report, comparable, levels, builds, lines.ancestry());
  if (checks.empty()) {
    checks = breakages.urgent;
    const PendingChecks steps = confirm_steps(confirmed.answer, comparable, levels, builds);
    add_checks_of_builds(checks, steps.urgent);
    for (const Task& task : confirmed.answer.tasks) {
      checks.push_back({task});
    }
    if (report.finished) {
      add_checks_of_builds(checks, steps.later);
    }
  }

  // The rest waits, as the planner's runs may answer it for nothing.
  std::vector<Check> last = breakages.later;
  if (last.empty() && !report.not_reproduced) {
    const ArtifactLevels counted(comparable);
    for (const RateQuestion& asked : rate_questions(report, comparable, counted, question)) {
      if (auto check = search_failure_rate(report, comparable, counted, builds, lines, asked)) {
        last.push_back(std::move(*check));
      }
    }
    // The next night runs the branch again anyway.
    if (auto check = to_try_new_end(report, levels, builds, comparable);
        check && !question.searched_until) {
      last.push_back(std::move(*check));
    }
  }
  if (checks.empty() && report.finished) {
    checks = std::move(last);
  }
  give_tasks(confirmed, std::move(checks), evidence, builds, question.slots);
  return confirmed;
}

}  // namespace culprit::confirm
