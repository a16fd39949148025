#include "search/planner.h"

#include "search/choose/schedule.h"
#include "search/findings/estimate.h"
#include "search/findings/failures.h"
#include "search/findings/findings.h"

namespace culprit::search {

Answer plan_search(SearchGraph& graph, const Record& record, const Question& question) {
  graph.read_hints(question.tuning.hint_doubt);
  const Trials trials(graph, record, question);
  const Analyses analyses = analyse(trials);
  Choice choice = choose_tasks(trials, analyses);

  Answer answer = state_findings(trials, analyses);
  answer.tasks = std::move(choice.tasks);
  answer.report.finished = choice.idle;
  answer.report.not_reproduced = choice.not_reproduced;
  answer.report.failures = find_failures(trials);
  if (!choice.idle) {
    answer.remaining = estimate_work(trials, analyses);
  }
  return answer;
}

}  // namespace culprit::search
