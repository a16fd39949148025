#include "proof/verify/verifier.h"

#include <fmt/format.h>

#include <algorithm>

namespace culprit::proof {
namespace {

constexpr std::size_t least_trial_pairs = 3;
constexpr std::size_t most_trial_pairs = 30;
constexpr double recovery_margin = 0.25;

}  // namespace

Pairing Verifier::pairing(const Claim& claim) const {
  return {trial_.base, trial_.changed, claim.step.workload, claim.step.metric};
}

std::optional<std::string> Verifier::obstacle(const Claim& claim) const {
  const std::string base = trial_.base.commit->brief();
  if (const auto found = obstacle_of(session_, trial_.base, claim.step.workload)) {
    return base + " " + *found;
  }
  if (const auto found = obstacle_of(session_, trial_.changed, claim.step.workload)) {
    return "it " + *found;
  }
  if (are_alike(session_, trial_.base, trial_.changed)) {
    return fmt::format("it gives the very same build as {}, which may have that change already",
                       base);
  }
  return std::nullopt;
}

Recovery Verifier::recovery(const Claim& claim, const std::vector<TrialPair>& measured) const {
  model::Difference step = claim.step.span.difference;
  if (claim.step.span.side == model::Side::Old) {
    std::swap(step.before, step.after);
  }
  return recovery_of(measured, step, claim.metric, session_.project.settings().search.confidence);
}

std::vector<state::ProbeRequest> Verifier::next(const std::vector<state::ProbeRequest>& pending,
                                                std::size_t /*slots*/) {
  for (const Claim& claim : claims_) {
    if (auto build = pending.empty() ? fresh_build_for(session_, pairing(claim)) : std::nullopt) {
      return {std::move(*build)};
    }
    const Pairs pairs = pairs_of(session_, pairing(claim));
    if (pending.empty() && pairs.tried < most_trial_pairs && !obstacle(claim) &&
        (pairs.values.size() < least_trial_pairs ||
         recovery(claim, pairs.values).doubt > recovery_margin)) {
      return {next_pair(pairing(claim), pairs)};
    }
  }
  return {};
}

model::Verification Verifier::verdict(const Claim& claim) const {
  const std::vector<TrialPair> measured = pairs_of(session_, pairing(claim)).values;
  if (measured.size() < 2 || fresh_build_for(session_, pairing(claim))) {
    return {.trial = trial_.name, .problem = obstacle(claim).value_or("too few runs gave a value")};
  }
  const Recovery found = recovery(claim, measured);
  return {.trial = trial_.name, .difference = found.difference, .recovered = found.share};
}

}  // namespace culprit::proof
