#include "proof/verify/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "proof/measured_step.h"
#include "proof/pairs.h"

namespace culprit::proof {
namespace {

/// Pairs are added until the share that comes back is known within this.
constexpr double recovery_margin = 0.25;

/// One metric's step, which a trial should take back.
struct Claim {
  bisect::MeasuredStep step;
  model::Metric measure;
  double jitter = 0;

  Pairing pairing(const Trial& trial) const {
    return {trial.base, trial.changed, step.workload, step.metric, step.bad_runs};
  }

  double share_of(const Gap& gap, double amount) const {
    model::Difference met = step.bad_runs ? step.bad_runs->shares() : step.span.difference;
    if (step.span.side == model::Side::Old) {
      std::swap(met.before, met.after);
    }
    return share_taken_back(met, gap.cell.difference->before, amount, measure.higher_is_better);
  }
};

void measure(const control::Budget& budget, const Trial& trial, const Claim& claim) {
  state::Session& session = budget.session();
  const Pairing pairing = claim.pairing(trial);
  budget.work([&] { return fresh_build_for(session, pairing); });
  if (are_alike(session, trial.base, trial.changed)) {
    return;
  }
  add_pairs(budget, pairing, [&](const Pairs& pairs) {
    // More pairs would shrink neither jitter nor rounding.
    Pairs exact = pairs;
    exact.metric.last_digits.clear();
    const Gap gap =
        *gap_in(exact, {.confidence = session.project.settings().search.confidence, .jitter = 0});
    return std::abs(claim.share_of(gap, gap.interval.high) -
                    claim.share_of(gap, gap.interval.low)) <= 2 * recovery_margin;
  });
}

model::Verification verdict_on(state::Session& session, const Trial& trial, const Claim& claim) {
  const Pairing pairing = claim.pairing(trial);
  if (are_alike(session, trial.base, trial.changed)) {
    return {.trial = trial.name,
            .problem = fmt::format(
                "it gives the very same build as {}, which may have that change already",
                trial.base.commit->brief())};
  }
  const auto gap =
      gap_in(pairs_of(session, pairing),
             {.confidence = session.project.settings().search.confidence, .jitter = claim.jitter});
  if (!gap || fresh_build_for(session, pairing)) {
    return {.trial = trial.name, .problem = why_no_figure(session, pairing)};
  }
  return {trial.name, gap->cell.difference, claim.share_of(*gap, gap->value)};
}

}  // namespace

std::vector<TrialOutcome> verify(const control::Budget& budget, const bisect::OpenedSearch& search,
                                 const model::Report& report,
                                 const std::vector<const model::Step*>& steps, const Fix& fix) {
  state::Session& session = budget.session();
  std::vector<Claim> claims;
  for (const model::Step* step : steps) {
    const auto metric = metric_index(report, step->span.metric);
    claims.push_back({measured_step(session, search, report, *step), measure_of(report, *step),
                      metric ? report.metrics[*metric].jitter : 0});
  }
  const model::Span& span = steps.front()->span;
  const history::Repository& repository = session.project.repository();
  const auto target_at = [&](const model::CommitId& commit) {
    return session.project.target_at(commit, search.spec().variant);
  };
  const auto carry_out = [&](const Trial& trial) {
    const model::CommitId commit = trial.base.commit.value();
    TrialOutcome outcome{.base = commit};
    try {
      for (const Claim& claim : claims) {
        measure(budget, trial, claim);
      }
    } catch (const control::OutOfBudget&) {
      outcome.ending = control::Ending::OutOfBudget;
    }
    for (const Claim& claim : claims) {
      const model::Verification verdict = verdict_on(session, trial, claim);
      if (verdict.difference || outcome.ending == control::Ending::Finished) {
        bisect::store_verification(session.state.store(), claim.step, commit, verdict);
      }
      outcome.verdicts.emplace_back(claim.measure, verdict);
    }
    return outcome;
  };

  const auto failure = std::ranges::find_if(
      report.failures, [&](const auto& each) { return each.step && &*each.step == steps.front(); });
  const state::Target end = target_at(
      failure == report.failures.end() ? last_working_commit(report, span.metric) : failure->last);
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
