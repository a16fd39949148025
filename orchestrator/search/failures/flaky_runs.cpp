#include "search/failures/flaky_runs.h"

#include <algorithm>

#include "search/failures/breakages.h"
#include "search/failures/rate_search.h"

namespace culprit::search {
namespace {

/// Gives the stretch the kind and the words of a failure of its first commit, or else of any.
void add_example(model::FailedStretch& stretch, const Record& record, const RateQuestion& question,
                 std::optional<std::size_t> metric) {
  bool own = false;
  for (std::size_t i = 0; i < record.runs.size(); ++i) {
    const RunRecord& run = record.runs[i];
    if (question.is_bad[i] == true && (!own || run.subject.commit == stretch.first)) {
      own = run.subject.commit == stretch.first;
      stretch.kind = run.observation.failure.value_or(model::Outcome::Workload);
      stretch.reason = metric ? record.no_figure.at({run.subject, *metric}) : run.reason;
    }
  }
  stretch.metric = metric ? record.metrics[*metric].name : "";
}

/// What counts as a failure is that a run lacks `metric` or, with none, that it fails.
model::FailureCount mark_failures(const Trials& trials, std::optional<std::size_t> metric,
                                  RateQuestion& question) {
  model::FailureCount all;
  for (const RunRecord& run : trials.record().runs) {
    const model::Observation& seen = run.observation;
    const Trial* trial = trials.find(run.subject);
    auto& bad = question.is_bad.emplace_back();
    if (trial != nullptr && trial->works() && !(metric && seen.failure)) {
      bad = metric ? !seen.values[*metric] : seen.failure.has_value();
      all.add_run(*bad);
    }
  }
  return all;
}

void add_stretches(const Trials& trials, RateQuestion question, std::optional<std::size_t> metric,
                   Checks& checks, model::Report& report) {
  const SearchGraph& graph = trials.graph();
  const model::FailureCount all = mark_failures(trials, metric, question);
  if (all.failed == all.runs || (all.failed == 0 && (metric || !trials.question().failure_rate))) {
    return;
  }
  const auto stretches = search_rate(trials, question, report.failures, checks);
  const auto falls = [](const RateStretch& each) {
    return each.start && !each.start->rises && each.start->settled;
  };
  const std::size_t known = report.failures.size();
  for (auto stretch = stretches.begin(); stretch != stretches.end(); ++stretch) {
    const auto next = std::next(stretch);
    const auto& start = stretch->start;
    if (start ? !start->rises || !start->settled : next == stretches.end() || !falls(*next)) {
      continue;
    }
    model::FailedStretch failure{
        .first = graph.id(start ? start->after : stretch->first),
        .last = graph.id(stretch->last),
        .commits = stretch->commits,
        .first_is_exact = start && start->exact,
        .reaches_new_end = std::none_of(next, stretches.end(), falls),
        .before = start ? std::optional(std::prev(stretch)->count) : std::nullopt,
        .within = stretch->count};
    add_example(failure, trials.record(), question, metric);
    if (failure.first_is_exact) {
      failure.step = step_into(graph, start->after, failure.metric,
                               {failure.kind, *failure.before, stretch->count});
    }
    report.failures.push_back(std::move(failure));
  }
  if (report.failures.size() == known && all.failed > 0) {
    report.notes.push_back(
        std::to_string(all.failed) + " of " + std::to_string(all.runs) +
        (metric ? " runs gave no figure for " + trials.record().metrics[*metric].name
                : " runs failed at commits that also work") +
        ". No commit has been found to make that more frequent.");
  }
}

}  // namespace

void add_flaky_runs(const Trials& trials, Checks& checks, model::Report& report) {
  const auto& rate = trials.question().failure_rate;
  add_stretches(trials, {{}, rate ? insistent : unasked, rate.value_or(usual_least_change)}, {},
                checks, report);
  for (std::size_t metric = 0; metric < trials.record().metrics.size(); ++metric) {
    // A metric that some runs lack is as rare as it is serious.
    if (trials.record().metrics[metric].bisect) {
      add_stretches(trials, {{}, insistent}, metric, checks, report);
    }
  }
}

}  // namespace culprit::search
