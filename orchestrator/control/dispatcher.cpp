#include "control/dispatcher.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "model/errors.h"
#include "vm/host/files.h"

namespace culprit::control {
namespace {

using state::ProbeRequest;

bool is_in_use(std::size_t builder, bool to_run, const std::vector<probe::Probe>& busy) {
  return std::ranges::any_of(busy, [&](const probe::Probe& other) {
    return other.request.runs() == to_run && other.builder == builder;
  });
}

std::size_t first_free(bool to_run, const std::vector<probe::Probe>& busy) {
  std::size_t builder = 0;
  while (is_in_use(builder, to_run, busy)) {
    ++builder;
  }
  return builder;
}

/// Goes on in the tree that last built one of the two, with the other.
void take_next_leg(state::Session& session, probe::Probe& probe,
                   const std::vector<probe::Probe>& busy) {
  const std::vector<state::Target> sides = probe.request.targets;
  probe.request.targets.resize(1);
  const auto can_take_part = [&](const state::Target& side) {
    return session.project.settings_of(side.variant).build.value().reuses_tree() &&
           session.results.build_of(side).steady;
  };
  if (!std::ranges::all_of(sides, can_take_part)) {
    probe.request.kind = ProbeRequest::Kind::FreshBuild;
    return;
  }
  db::Id latest = 0;
  for (const auto& [builder, last] : session.results.last_builds()) {
    for (const std::size_t side : {0, 1}) {
      const bool is_there = last->attempt.commit == sides.at(side).commit_hex() &&
                            last->attempt.key == session.keys.recipe_of(sides.at(side));
      if (is_there && last->attempt.id > latest && !is_in_use(builder, false, busy)) {
        latest = last->attempt.id;
        probe.builder = builder;
        probe.request.targets = {sides.at(1 - side)};
      }
    }
  }
}

std::vector<std::string> workloads_before(const state::Project& project,
                                          const ProbeRequest& request) {
  const config::Settings& settings = project.settings();
  std::vector<std::string> names;
  while (settings.machine.share_boots && !request.profiles() &&
         names.size() < config::place_of(settings, request.workload)) {
    names.push_back(settings.workloads[names.size()].name);
  }
  return names;
}

probe::ProbeFile file_for(const state::Session& session, const probe::Probe& probe) {
  const state::Project& project = session.project;
  probe::ProbeFile file{.probe = probe,
                        .config_file = project.settings().file,
                        .config_text = project.settings().text,
                        .work_folder = session.state.folders().work,
                        .verbose = spdlog::should_log(spdlog::level::debug)};
  for (const std::string& key : probe.keys) {
    file.tools.push_back(state::tools_of_series(session.state.store(), key));
  }
  for (std::size_t slot = 0; slot < probe.slots(); ++slot) {
    const state::Target& target = probe.target_at(slot);
    const config::Settings& settings = project.settings_of(target.variant);
    file.accelerators.push_back(settings.machine.accel);
    if (!probe.request.runs()) {
      file.repository = std::filesystem::absolute(project.repository().location());
      file.cherry_pick = config::with_ranges(settings.build.value(), target.ranges).cherry_pick;
    }
  }
  return file;
}

}  // namespace

probe::Probe first_step_of(state::Session& session, ProbeRequest request,
                           const std::vector<probe::Probe>& busy) {
  using enum ProbeRequest::Kind;
  if (request.runs()) {
    const auto missing = std::ranges::find_if(request.targets, [&](const state::Target& target) {
      const std::string artifact = session.results.build_of(target).artifact;
      return artifact.empty() || !session.state.cache().find(artifact);
    });
    if (missing == request.targets.end()) {
      return {.request = request,
              .builder = first_free(true, busy),
              .earlier_workloads = workloads_before(session.project, request)};
    }
    if (!missing->commit) {
      throw model::HostError("a ready-made image has left the cache; run the command again");
    }
    request = {.kind = Build, .targets = {*missing}, .purpose = request.purpose};
  }
  probe::Probe step{.request = request, .builder = first_free(false, busy)};
  const state::BuildStatus build = session.results.build_of(request.targets.front());
  if (request.kind == RoundTrip) {
    take_next_leg(session, step, busy);
  } else if (request.kind == Build && (build.fresh() || build.needs_clean)) {
    step.request.kind = build.fresh() ? FreshBuild : CleanBuild;
  }
  return step;
}

probe::Probe prepare_probe(state::Session& session, std::optional<state::SearchId> search,
                           probe::Probe prepared) {
  const ProbeRequest& request = prepared.request;
  for (std::size_t slot = 0; slot < prepared.slots(); ++slot) {
    const state::Target& target = prepared.target_at(slot);
    const state::BuildStatus build = session.results.build_of(target);
    prepared.keys.push_back(request.runs()
                                ? session.keys.series_of(target, prepared.workload_at(slot))
                                : session.keys.recipe_of(target));
    prepared.artifacts.push_back(request.runs() || build.fresh() ? build.artifact : "");
  }
  const db::Store& store = session.state.store();
  db::Transaction transaction = store.transaction();
  session.keys.record(search);
  prepared.id = store.add_probe(search, probe::as_stored(prepared));
  transaction.commit();
  // A database that was deleted or restored gives out ids again; old results must not pass for new.
  const std::filesystem::path folder = session.state.folders().probe(prepared.id);
  vm::remove_tree(folder);
  probe::write_probe_file(folder, file_for(session, prepared));
  return prepared;
}

}  // namespace culprit::control
