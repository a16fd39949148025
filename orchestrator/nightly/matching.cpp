#include "nightly/matching.h"

namespace culprit::nightly {
namespace {

Match match_of_failures(const Finding& known, const Finding& seen, const Lineage& lineage) {
  if (known.kind != seen.kind || known.failure != seen.failure ||
      known.span().metric != seen.span().metric) {
    return Match::None;
  }
  if (!lineage.holds(known.span().after)) {
    return known.state == Finding::State::Standing ? Match::Rewritten : Match::None;
  }
  // Tonight's stretch runs to the tip, so it is the same one if it starts early enough.
  return lineage.precedes(seen.span().before, known.span().after) ? Match::SamePlace : Match::None;
}

/// A stretch whose end was rewritten may end anywhere in what replaced it.
bool could_be_rewritten(const Finding& known, const Finding& seen, const Lineage& lineage) {
  if (lineage.holds(known.span().after)) {
    return false;
  }
  if (known.kind == Finding::Kind::Step && known.announced()) {
    return seen.announced() && known.subject == seen.subject && known.author == seen.author;
  }
  return known.state != Finding::State::Dropped &&
         !lineage.precedes(seen.span().after, known.span().before);
}

}  // namespace

std::vector<Finding> findings_in(const model::Report& report,
                                 const history::Repository& repository) {
  using enum Finding::State;
  std::vector<Finding> seen;
  for (const model::Step& step : report.steps) {
    if (!step.earlier) {
      seen.push_back({.state = Standing, .step = step});
    }
  }
  for (const model::FailedStretch& failure : report.failures) {
    if (failure.reaches_new_end) {
      seen.push_back({.kind = Finding::Kind::Failure,
                      .state = Standing,
                      .step = {{.metric = failure.metric,
                                .before = failure.first,
                                .after = failure.last,
                                .commits = failure.commits}},
                      .failure = failure.kind,
                      .failure_rate = failure.within ? failure.within->rate() : 1,
                      .first_is_exact = failure.first_is_exact});
    }
  }
  // Until the search is finished, a creep may yet turn out to be a step.
  for (const model::Span& span : report.gradual) {
    seen.push_back({.kind = Finding::Kind::Creep,
                    .state = report.finished ? Standing : Suspected,
                    .step = {span}});
  }
  for (const model::Undecided& open : report.undecided) {
    seen.push_back({.step = {open.span}});
  }
  for (Finding& finding : seen) {
    const model::Commit commit = repository.commit(finding.commit());
    finding.subject = commit.subject;
    finding.author = commit.author;
    finding.step.metric_id = id_of_metric(report, finding.span().metric);
  }
  return seen;
}

std::vector<Finding> named_as_in(const model::Report& report, std::vector<Finding> findings) {
  for (Finding& finding : findings) {
    std::string& name = finding.step.span.metric;
    name = name_of_metric(report, finding.step.metric_id).value_or(name);
  }
  return findings;
}

Match match_of(const Finding& known, const Finding& seen, const Lineage& lineage) {
  using enum Finding::State;
  if (known.kind == Finding::Kind::Failure || seen.kind == Finding::Kind::Failure) {
    return match_of_failures(known, seen, lineage);
  }
  if (known.state == Dismissed || known.state == Outgrown ||
      known.span().metric != seen.span().metric || known.bad() != seen.bad() ||
      (known.announced() && known.kind != seen.kind)) {
    return Match::None;
  }
  const bool same_place = lineage.overlap(known.span(), seen.span());
  if (!same_place && !could_be_rewritten(known, seen, lineage)) {
    return Match::None;
  }
  if (known.announced() != seen.announced()) {
    return Match::Suspicion;
  }
  return same_place ? Match::SamePlace : Match::Rewritten;
}

}  // namespace culprit::nightly
