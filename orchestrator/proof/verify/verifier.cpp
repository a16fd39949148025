#include "proof/verify/verifier.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "machine/machine.h"
#include "model/errors.h"

namespace culprit::proof {
namespace {

constexpr std::size_t least_trial_pairs = 3;
constexpr std::size_t most_trial_pairs = 30;
constexpr double recovery_margin = 0.25;

std::size_t metric_index(const config::Settings& settings, const bisect::MeasuredStep& step) {
  const auto& metrics = state::workload_named(settings, step.workload).metrics;
  const auto found = std::ranges::find(
      metrics, step.metric, [](const config::Metric& metric) { return metric.judged.name; });
  if (found == metrics.end()) {
    throw model::InputError(fmt::format("{} no longer has the metric \"{}\". Run the search again",
                                        settings.file.string(), step.metric));
  }
  return static_cast<std::size_t>(found - metrics.begin());
}

}  // namespace

std::optional<std::string> Verifier::obstacle(const Claim& claim) const {
  for (const state::Target* target : {&trial_.base, &trial_.changed}) {
    const std::string who = target == &trial_.base ? trial_.base.commit->brief() : "it";
    const state::BuildStatus build = session_.results.build_of(*target);
    if (!build.builds()) {
      return fmt::format("{} cannot be built: {:.300}", who, build.reason);
    }
    const auto runs = session_.results.runs_of(*target, claim.step.workload);
    const auto failed = [](const state::Run* run) { return run->failure.has_value(); };
    if (runs.size() >= 2 && std::all_of(runs.end() - 2, runs.end(), failed)) {
      return fmt::format("{} fails ({}): {:.300}", who, model::name_of(*runs.back()->failure),
                         runs.back()->attempt.reason);
    }
  }
  const std::string artifact = session_.results.build_of(trial_.changed).artifact;
  if (!artifact.empty() && artifact == session_.results.build_of(trial_.base).artifact &&
      !machine::machine_for(session_.project.settings_of(claim.step.variant))
           ->workload_sees_commit()) {
    return fmt::format("it gives the very same build as {}, which may have that change already",
                       trial_.base.commit->brief());
  }
  return std::nullopt;
}

std::vector<TrialPair> Verifier::pairs(const Claim& claim) const {
  const std::size_t metric =
      metric_index(session_.project.settings_of(claim.step.variant), claim.step);
  const auto values_by_probe = [&](const state::Target& target) {
    std::map<db::Id, double> values;
    for (const state::Run* run : session_.results.runs_of(target, claim.step.workload)) {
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
  model::Difference step = claim.step.span.difference;
  if (claim.step.span.side == model::Side::Old) {
    std::swap(step.before, step.after);
  }
  return recovery_of(measured, step, claim.metric, session_.project.settings().search.confidence);
}

std::vector<state::ProbeRequest> Verifier::next(const std::vector<state::ProbeRequest>& pending,
                                                std::size_t /*slots*/) {
  for (const Claim& claim : claims_) {
    const std::size_t tried = session_.results.runs_of(trial_.changed, claim.step.workload).size();
    if (!pending.empty() || tried >= most_trial_pairs || obstacle(claim)) {
      continue;
    }
    const std::vector<TrialPair> measured = pairs(claim);
    if (measured.size() < least_trial_pairs || recovery(claim, measured).doubt > recovery_margin) {
      // The trial leads the first pair, so that a conflict shows before anything else is built.
      return {{state::ProbeRequest::Kind::Run,
               tried % 2 == 0 ? std::vector{trial_.changed, trial_.base}
                              : std::vector{trial_.base, trial_.changed},
               claim.step.workload}};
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

}  // namespace culprit::proof
