#include "report/narrative/culprits.h"

#include <algorithm>
#include <set>

#include "support/text.h"

namespace culprit::report {

Tone Culprit::tone() const {
  const bool worse = std::ranges::any_of(
      steps, [](const model::Step* step) { return step->span.difference.regression; });
  return worse ? Tone::Worse : Tone::Better;
}

std::string swept_metric(const model::Step& step) {
  return step.span.metric.substr(0, step.span.metric.rfind('['));
}

std::vector<const model::Step*> Culprit::sweeps() const {
  std::vector<const model::Step*> firsts;
  std::set<std::string> seen;
  for (const model::Step* step : steps) {
    if (step->sweep.size() > 1 && seen.insert(swept_metric(*step)).second) {
      firsts.push_back(step);
    }
  }
  return firsts;
}

std::vector<Culprit> culprits_of(const model::Report& report) {
  std::vector<Culprit> culprits;
  for (const model::Step& step : report.steps) {
    const auto same_place = std::ranges::find_if(culprits, [&](const Culprit& culprit) {
      const model::Span& span = culprit.largest().span;
      return span.before == step.span.before && span.after == step.span.after;
    });
    if (same_place == culprits.end()) {
      culprits.push_back({.number = culprits.size() + 1, .steps = {&step}});
    } else {
      same_place->steps.push_back(&step);
    }
  }
  return culprits;
}

std::string title_of(const model::Report& report, const Culprit& culprit) {
  const model::Step& step = culprit.largest();
  if (step.kind == model::Step::Kind::Range) {
    return "One of " + support::count_of(step.span.commits, "commit") +
           " that cannot be tested apart";
  }
  const std::string subject = subject_of(report, step.span.after);
  return subject.empty() ? step.span.after.brief() : subject;
}

}  // namespace culprit::report
