#include "proof/pairs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "history/checkout.h"
#include "machine/machine.h"
#include "model/errors.h"
#include "search/failures/always_fails.h"
#include "state/figures.h"

namespace culprit::proof {

namespace {

bool counts_builds(const Pairing& pairing) {
  return pairing.bad_runs && pairing.bad_runs->failure == model::Outcome::Build;
}

state::Figures figures_for(const config::Settings& settings, const Pairing& pairing,
                           const std::vector<state::NamedRun>& runs, model::Metric& judged) {
  if (pairing.metric.empty()) {
    return {.values = search::Rounds(runs.size())};
  }
  const config::Workload& workload = state::workload_named(settings, pairing.workload);
  const auto metric =
      std::ranges::find(workload.metrics, pairing.metric,
                        [](const config::Metric& each) { return each.judged.name; });
  if (metric == workload.metrics.end()) {
    throw model::InputError(fmt::format("{} no longer has the metric \"{}\". Run the search again",
                                        settings.file.string(), pairing.metric));
  }
  state::Figures figures = state::figures_of(
      runs, workload, static_cast<std::size_t>(metric - workload.metrics.begin()));
  figures.describe(judged = metric->judged);
  return figures;
}

/// 100 for a run that is bad, 0 for a good one, and nothing for one that went wrong in another way.
search::Rounds counts_of(const Pairing& pairing, const std::vector<state::NamedRun>& runs,
                         const search::Rounds& values) {
  const model::BadRuns& bad = *pairing.bad_runs;
  search::Rounds counts(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    bool is_bad = pairing.metric.empty() ? runs[i].run->failure == bad.failure : !values[i];
    if (!bad.failure) {
      // Against its own build's runs, as the level may have changed since the step.
      is_bad = values[i] && std::ranges::any_of(std::views::iota(0U, runs.size()), [&](auto other) {
                 return values[other] && runs[other].name == runs[i].name &&
                        (*values[i] / *values[other] - 1) / (bad.slow / bad.usual - 1) > 0.5;
               });
    }
    if (pairing.metric.empty() ? is_bad || !runs[i].run->failure : !runs[i].run->failure) {
      counts[i] = is_bad ? 100 : 0;
    }
  }
  return counts;
}

std::optional<std::string> obstacle_to(state::Session& session, const Pairing& pairing) {
  if (const auto obstacle = obstacle_of(session, pairing.base, pairing)) {
    return fmt::format("{} {}", describe(pairing.base), *obstacle);
  }
  const auto obstacle = obstacle_of(session, pairing.trial, pairing);
  return obstacle ? "it " + *obstacle : obstacle;
}

std::optional<state::ProbeRequest> next_for(state::Session& session, const Pairing& pairing,
                                            std::size_t pairs) {
  // The trial comes first, so that a conflict shows before anything else is built.
  const state::BuildStatus trial = session.results.build_of(pairing.trial);
  const state::BuildStatus base = session.results.build_of(pairing.base);
  if (!trial.state || !base.state) {
    return {{model::Work::Build, {trial.state ? pairing.base : pairing.trial}}};
  }
  if (counts_builds(pairing)) {
    return std::nullopt;
  }
  if (!session.results.built_alike(base.artifact, trial.artifact)) {
    const bool base_is_older =
        base.successes.back()->attempt.id < trial.successes.back()->attempt.id;
    return {{model::Work::FreshBuild,
             {base_is_older ? pairing.base : pairing.trial},
             {},
             "as the host's libraries may have changed"}};
  }
  return {{model::Work::Run,
           pairs % 2 == 0 ? std::vector{pairing.trial, pairing.base}
                          : std::vector{pairing.base, pairing.trial},
           pairing.workload}};
}

}  // namespace

Pairs pairs_of(state::Session& session, const Pairing& pairing) {
  Pairs pairs{.bad_runs = pairing.bad_runs};
  if (counts_builds(pairing)) {
    const state::BuildStatus base = session.results.build_of(pairing.base);
    const state::BuildStatus trial = session.results.build_of(pairing.trial);
    if (base.state && trial.state && !obstacle_to(session, pairing)) {
      pairs.bases.assign(pairs.least(), base.builds() ? 0 : 100);
      pairs.trials.assign(pairs.least(), trial.builds() ? 0 : 100);
    }
    return pairs;
  }
  std::vector<state::NamedRun> runs;
  std::size_t bases = 0;
  for (const state::Target& target : {pairing.base, pairing.trial}) {
    bases = runs.size();
    for (const state::Run* run : session.results.runs_of(target, pairing.workload)) {
      runs.push_back({describe(target), run});
    }
  }
  search::Rounds values =
      figures_for(session.project.settings_of(pairing.base.variant), pairing, runs, pairs.metric)
          .values;
  values = pairing.bad_runs ? counts_of(pairing, runs, values) : values;
  std::map<db::Id, std::size_t> base_by_probe;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const db::Attempt& run = runs[i].run->attempt;
    if (i < bases) {
      base_by_probe[run.probe_id] = i;
    } else if (const auto base = base_by_probe.extract(run.probe_id);
               base && session.results.built_alike(runs[base.mapped()].run->attempt.artifact,
                                                   run.artifact)) {
      ++pairs.tried;
      if (values[base.mapped()] && values[i]) {
        pairs.bases.push_back(values[base.mapped()]);
        pairs.trials.push_back(values[i]);
      }
    }
  }
  return pairs;
}

void add_pairs(const control::Budget& budget, const Pairing& pairing,
               const std::function<bool(const Pairs&)>& are_enough) {
  state::Session& session = budget.session();
  budget.work([&]() -> std::optional<state::ProbeRequest> {
    const Pairs pairs = pairs_of(session, pairing);
    if ((pairs.bases.size() >= pairs.least() && are_enough(pairs)) ||
        pairs.tried >= std::max(search::ComparisonLimits().most_rounds, 10 * pairs.least()) ||
        obstacle_to(session, pairing)) {
      return std::nullopt;
    }
    return next_for(session, pairing, pairs.tried);
  });
}

std::optional<state::ProbeRequest> fresh_build_for(state::Session& session,
                                                   const Pairing& pairing) {
  for (const state::Target& target : {pairing.trial, pairing.base}) {
    const state::BuildStatus build = session.results.build_of(target);
    if (!build.builds()) {
      break;
    }
    if (!build.fresh()) {
      return {{model::Work::FreshBuild, {target}, {}, "without caches"}};
    }
  }
  return std::nullopt;
}

std::optional<std::string> obstacle_of(state::Session& session, const state::Target& target,
                                       const Pairing& pairing) {
  const state::BuildStatus build = session.results.build_of(target);
  // A change that does not apply says nothing of whether it would build.
  if (!build.builds() && (!counts_builds(pairing) || history::tells_of_conflict(build.reason))) {
    return fmt::format("cannot be built: {:.300}", build.reason);
  }
  const auto runs = session.results.runs_of(target, pairing.workload);
  const auto failed = std::ranges::count_if(runs, [&](const state::Run* run) {
    return run->failure && (!pairing.metric.empty() || run->failure != pairing.bad_runs->failure);
  });
  if (search::always_fails({static_cast<std::size_t>(failed), runs.size()})) {
    return fmt::format("fails ({}): {:.300}", model::name_of(*runs.back()->failure),
                       runs.back()->attempt.reason);
  }
  return std::nullopt;
}

std::string why_no_figure(state::Session& session, const Pairing& pairing) {
  return obstacle_to(session, pairing).value_or("too few runs gave a value");
}

bool are_alike(state::Session& session, const state::Target& one, const state::Target& other) {
  const auto machine_of = [&](const state::Target& target) {
    return machine::machine_for(session.project.settings_of(target.variant));
  };
  const std::string artifact = session.results.build_of(one).artifact;
  return !artifact.empty() && artifact == session.results.build_of(other).artifact &&
         (one.commit == other.commit || !machine_of(one)->workload_sees_commit()) &&
         (one.variant == other.variant || machine_of(one)->facts() == machine_of(other)->facts());
}

}  // namespace culprit::proof
