#include "search/choose/line_planner.h"

#include <stdexcept>

#include "search/choose/schedule.h"
#include "search/infer/analysis.h"
#include "search/infer/findings.h"
#include "search/infer/line_status.h"

namespace culprit::search {

model::LinePlan plan_line(const model::Evidence& evidence, const model::Policy& policy) {
  if (evidence.length < 2) {
    throw std::invalid_argument("a line of commits needs two ends");
  }
  const LineStatus line(evidence, policy);
  const std::vector<Analysis> analyses = analyse(line);
  Choice choice = choose_probes(line, analyses);
  model::LinePlan plan{std::move(choice.probes), state_findings(line, analyses)};
  plan.findings.not_reproduced = choice.not_reproduced;
  if (!plan.probes.empty() || !evidence.pending.empty() || policy.slots == 0) {
    plan.remaining = estimate_work(line, analyses);
  }
  return plan;
}

}  // namespace culprit::search
