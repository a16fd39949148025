#include "proof/pairs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "machine/machine.h"
#include "model/errors.h"
#include "state/figures.h"

namespace culprit::proof {

Pairs pairs_of(state::Session& session, const Pairing& pairing) {
  const config::Settings& settings = session.project.settings_of(pairing.base.variant);
  const auto& metrics = state::workload_named(settings, pairing.workload).metrics;
  const auto metric = std::ranges::find(
      metrics, pairing.metric, [](const config::Metric& each) { return each.judged.name; });
  if (metric == metrics.end()) {
    throw model::InputError(fmt::format("{} no longer has the metric \"{}\". Run the search again",
                                        settings.file.string(), pairing.metric));
  }
  const auto index = static_cast<std::size_t>(metric - metrics.begin());
  std::vector<state::NamedRun> runs;
  std::size_t bases = 0;
  for (const state::Target& target : {pairing.base, pairing.trial}) {
    bases = runs.size();
    for (const state::Run* run : session.results.runs_of(target, pairing.workload)) {
      runs.push_back({describe(target), run});
    }
  }
  const state::Figures figures =
      state::figures_of(runs, state::workload_named(settings, pairing.workload), index);
  Pairs pairs{.metric = metric->judged};
  pairs.metric.unit = figures.unit;
  std::map<db::Id, std::optional<double>> base_by_probe;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const db::Id probe = runs[i].run->attempt.probe_id;
    if (i < bases) {
      base_by_probe[probe] = figures.values[i];
    } else if (const auto base = base_by_probe.extract(probe)) {
      ++pairs.tried;
      if (base.mapped() && figures.values[i]) {
        pairs.values.push_back({*base.mapped(), *figures.values[i]});
      }
    }
  }
  return pairs;
}

std::optional<state::ProbeRequest> fresh_build_for(state::Session& session,
                                                   const Pairing& pairing) {
  // The trial comes first, so that a conflict shows before anything else is built.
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

state::ProbeRequest next_pair(const Pairing& pairing, const Pairs& so_far) {
  // The trial leads the first pair, so that a conflict shows before anything else is built.
  return {state::ProbeRequest::Kind::Run,
          so_far.tried % 2 == 0 ? std::vector{pairing.trial, pairing.base}
                                : std::vector{pairing.base, pairing.trial},
          pairing.workload};
}

std::optional<std::string> obstacle_of(state::Session& session, const state::Target& target,
                                       const std::string& workload) {
  const state::BuildStatus build = session.results.build_of(target);
  if (!build.builds()) {
    return fmt::format("cannot be built: {:.300}", build.reason);
  }
  const auto runs = session.results.runs_of(target, workload);
  const auto failed = [](const state::Run* run) { return run->failure.has_value(); };
  // One that has worked may only fail now and then.
  const std::ptrdiff_t enough = std::ranges::all_of(runs, failed) ? 2 : 5;
  if (std::ssize(runs) >= enough && std::all_of(runs.end() - enough, runs.end(), failed)) {
    return fmt::format("fails ({}): {:.300}", model::name_of(*runs.back()->failure),
                       runs.back()->attempt.reason);
  }
  return std::nullopt;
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
