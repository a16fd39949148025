#include "run/nightly/recollection.h"

#include "run/nightly/journal.h"

namespace culprit::run::nightly {

void add_recollections(model::Report& report, Lab& lab) {
  const Journal journal(lab.store());
  const auto acceptances = journal.acceptances();
  for (const Finding& finding : journal.findings()) {
    for (model::Step& step : report.steps) {
      if (step.span.after == finding.commit() && step.span.metric == finding.span().metric &&
          acceptances.contains(finding.id)) {
        step.accepted = acceptances.at(finding.id).note;
      }
    }
  }
}

}  // namespace culprit::run::nightly
