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
  const auto try_on = [&](const model::CommitId& commit) {
    const state::Target base = session.project.target_at(commit, search.spec().variant);
    Verifier verifier(session,
                      fix.empty() ? undoing(repository, base, span) : fixing(repository, base, fix),
                      claims);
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

  std::vector outcomes{try_on(last_working_commit(report, span.metric))};
  const bool has_figure = std::ranges::any_of(
      outcomes[0].verdicts, [](const auto& each) { return each.second.difference.has_value(); });
  if (!has_figure && outcomes[0].ending == control::Ending::Finished && fix.empty()) {
    if (const auto earlier = last_commit_before_undoing(repository, report, span)) {
      outcomes.push_back(try_on(*earlier));
    }
  }
  return outcomes;
}

}  // namespace culprit::proof
