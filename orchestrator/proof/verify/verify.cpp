#include "proof/verify/verify.h"

#include <algorithm>

#include "proof/measured_step.h"
#include "proof/verify/verifier.h"

namespace culprit::proof {

std::vector<TrialOutcome> verify(state::Session& session, const bisect::OpenedSearch& search,
                                 const model::Report& report,
                                 const std::vector<const model::Step*>& steps, const Fix& fix,
                                 const control::Drive& drive, const control::Limits& limits) {
  std::vector<Claim> claims;
  for (const model::Step* step : steps) {
    for (const model::MetricReport& metric : report.metrics) {
      if (metric.metric.name == step->span.metric) {
        claims.push_back({measured_step(session, search, report, step->span), metric});
      }
    }
  }
  const model::Span& span = steps.front()->span;
  const history::Repository& repository = session.project.repository();
  const auto target_at = [&](const model::CommitId& commit) {
    return session.project.target_at(commit, search.spec().variant);
  };
  const auto carry_out = [&](const Trial& trial) {
    const model::CommitId commit = trial.base.commit.value();
    Verifier verifier(session, trial, claims);
    TrialOutcome outcome{.base = commit, .ending = drive(verifier, limits)};
    for (const Claim& claim : claims) {
      const model::Verification verdict = verifier.verdict(claim);
      if (verdict.difference || outcome.ending == control::Ending::Finished) {
        bisect::store_verification(session.state.store(), claim.step, commit, verdict);
      }
      outcome.verdicts.emplace_back(claim.metric.metric, verdict);
    }
    return outcome;
  };

  const state::Target end = target_at(last_working_commit(report, span.metric));
  std::vector outcomes{
      carry_out(fix.empty() ? undoing(repository, end, span) : fixing(repository, end, fix))};
  const auto needs_another = [&] {
    return fix.empty() && outcomes.back().ending == control::Ending::Finished &&
           std::ranges::none_of(outcomes.back().verdicts, [](const auto& each) {
             return each.second.difference.has_value();
           });
  };
  if (needs_another()) {
    for (const Trial& trial : other_undoings(repository, report, span, end, target_at)) {
      if (needs_another()) {
        outcomes.push_back(carry_out(trial));
      }
    }
  }
  return outcomes;
}

}  // namespace culprit::proof
