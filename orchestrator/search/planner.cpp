#include "search/planner.h"

#include "search/builds/cold_builds.h"
#include "search/choose/hints.h"
#include "search/choose/schedule.h"
#include "search/choose/splitting.h"
#include "search/findings/estimate.h"
#include "search/findings/findings.h"

namespace culprit::search {
namespace {

Checks checks_of_builds(const Trials& trials, const Analyses& analyses, Answer& answer) {
  Checks checks;
  for (const Task& task : trials.builds().checks()) {
    checks.emplace(Stage::Builds, task);
  }
  // An end may have been a probe of an earlier search, or stand in for one that does not build.
  for (const Trial* end : {trials.old_end(), trials.new_end()}) {
    if (end != nullptr && trials.builds().fresh_builds_of(end->subject) == 0 &&
        edge_points(trials).empty()) {
      checks.emplace(Stage::Builds, rebuild(end->subject, "since no cache may vouch for an end"));
    }
  }
  answer.cold_runs = count_cold_runs(analyses, checks);
  return checks;
}

}  // namespace

Answer plan_search(SearchGraph& graph, const Record& record, const Question& question) {
  graph.read_hints(hint_doubt);
  const Trials trials(graph, record, question);
  const Analyses analyses = analyse(trials);
  Answer answer;
  Checks checks = checks_of_builds(trials, analyses, answer);
  state_findings(trials, analyses, checks, answer);
  if (answer.cold_runs > 0) {
    return answer;
  }
  Choice choice = choose_tasks(trials, analyses, checks);
  answer.tasks = std::move(choice.tasks);
  answer.report.finished = choice.idle;
  answer.report.not_reproduced = choice.not_reproduced;
  if (!choice.idle) {
    answer.remaining = estimate_work(trials, analyses, checks);
    answer.report.suspects = suspects_in(analyses);
  }
  return answer;
}

}  // namespace culprit::search
