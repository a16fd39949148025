#include "proof/verify/verifier.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "machine/machine.h"
#include "model/errors.h"

namespace culprit::run {
namespace {

constexpr std::size_t least_trial_pairs = 3;
constexpr std::size_t most_trial_pairs = 30;
constexpr double recovery_margin = 0.25;

std::size_t metric_index(const config::Settings& settings, const StepSite& site) {
  const auto& metrics = workload_named(settings, site.workload).metrics;
  const auto found = std::ranges::find(
      metrics, site.metric, [](const config::Metric& metric) { return metric.judged.name; });
  if (found == metrics.end()) {
    throw model::InputError(fmt::format("{} no longer has the metric \"{}\". Run the search again",
                                        settings.file.string(), site.metric));
  }
  return static_cast<std::size_t>(found - metrics.begin());
}

}  // namespace

std::optional<std::string> Verifier::obstacle(const Claim& claim) const {
  for (const Target* target : {&trial_.base, &trial_.changed}) {
    const std::string who = target == &trial_.base ? "the new end" : "it";
    const BuildStatus build = lab_.build_of(*target);
    if (build.state.value_or(model::BuildState::Built) != model::BuildState::Built) {
      return fmt::format("{} cannot be built: {:.300}", who, build.reason);
    }
    const auto runs = lab_.runs_of(*target, claim.site.workload);
    const auto failed = [](const LedgerRun* run) { return run->failure.has_value(); };
    if (runs.size() >= 2 && std::all_of(runs.end() - 2, runs.end(), failed)) {
      return fmt::format("{} fails ({}): {:.300}", who, model::name_of(*runs.back()->failure),
                         runs.back()->attempt.reason);
    }
  }
  const std::string artifact = lab_.build_of(trial_.changed).artifact;
  if (!artifact.empty() && artifact == lab_.build_of(trial_.base).artifact &&
      !workload_sees_commit(lab_.settings_of(claim.site.variant).machine)) {
    return "it gives the very same build as the new end, which may have that change already";
  }
  return std::nullopt;
}

std::vector<TrialPair> Verifier::pairs(const Claim& claim) const {
  const std::size_t metric = metric_index(lab_.settings_of(claim.site.variant), claim.site);
  const auto values_by_probe = [&](const Target& target) {
    std::map<db::Id, double> values;
    for (const LedgerRun* run : lab_.runs_of(target, claim.site.workload)) {
      if (!run->failure && run->values.at(metric)) {
        values[run->attempt.probe_id] = *run->values[metric];
      }
    }
    return values;
  };
  const auto bases = values_by_probe(trial_.base);
  std::vector<TrialPair> found;
  for (const auto& [probe, value] : values_by_probe(trial_.changed)) {
    if (bases.contains(probe)) {
      found.push_back({bases.at(probe), value});
    }
  }
  return found;
}

Recovery Verifier::recovery(const Claim& claim, const std::vector<TrialPair>& measured) const {
  model::Difference step = claim.site.span.difference;
  if (claim.site.span.side == model::Side::Old) {
    std::swap(step.before, step.after);
  }
  return recovery_of(measured, step, claim.metric, lab_.settings().search.confidence);
}

std::vector<Order> Verifier::next(const std::vector<Order>& pending, std::size_t /*slots*/) {
  for (const Claim& claim : claims_) {
    const std::size_t tried = lab_.runs_of(trial_.changed, claim.site.workload).size();
    if (!pending.empty() || tried >= most_trial_pairs || obstacle(claim)) {
      continue;
    }
    const std::vector<TrialPair> measured = pairs(claim);
    if (measured.size() < least_trial_pairs || recovery(claim, measured).doubt > recovery_margin) {
      // The trial leads the first pair, so that a conflict shows before anything else is built.
      return {{Order::Kind::Run,
               tried % 2 == 0 ? std::vector{trial_.changed, trial_.base}
                              : std::vector{trial_.base, trial_.changed},
               claim.site.workload}};
    }
  }
  return {};
}

model::Verification Verifier::verdict(const Claim& claim) const {
  const std::vector<TrialPair> measured = pairs(claim);
  if (measured.size() < 2) {
    return {.trial = trial_.name, .problem = obstacle(claim).value_or("too few runs gave a value")};
  }
  const Recovery found = recovery(claim, measured);
  return {.trial = trial_.name, .difference = found.difference, .recovered = found.share};
}

}  // namespace culprit::run
