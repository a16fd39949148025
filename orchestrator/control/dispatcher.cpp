#include "control/dispatcher.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "model/errors.h"
#include "vm/host/files.h"

namespace culprit::control {
namespace {

std::size_t free_builder(const std::vector<probe::Probe>& busy) {
  std::size_t builder = 0;
  while (std::ranges::any_of(busy, [&](const probe::Probe& other) {
    return !other.request.runs() && other.builder == builder;
  })) {
    ++builder;
  }
  return builder;
}

probe::ProbeFile file_for(const state::Session& session, const probe::Probe& probe) {
  const state::Project& project = session.project;
  probe::ProbeFile file{.probe = probe,
                        .config_file = project.settings().file,
                        .config_text = project.settings().text,
                        .work_folder = session.state.folders().work,
                        .verbose = spdlog::should_log(spdlog::level::debug)};
  for (const state::Target& target : probe.request.targets) {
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

state::ProbeRequest first_step_of(const state::Session& session, state::ProbeRequest request) {
  using enum state::ProbeRequest::Kind;
  if (request.runs()) {
    const auto missing = std::ranges::find_if(request.targets, [&](const state::Target& target) {
      const std::string artifact = session.results.build_of(target).artifact;
      return artifact.empty() || !session.state.cache().find(artifact);
    });
    if (missing == request.targets.end()) {
      return request;
    }
    if (!missing->commit) {
      throw model::HostError("a ready-made image has left the cache; run the command again");
    }
    request = {.kind = Build, .targets = {*missing}, .purpose = request.purpose};
  }
  if (session.results.build_of(request.targets.front()).needs_clean) {
    request.kind = CleanBuild;
  }
  return request;
}

probe::Probe prepare_probe(state::Session& session, std::optional<state::SearchId> search,
                           const state::ProbeRequest& request,
                           const std::vector<probe::Probe>& busy) {
  probe::Probe prepared{.request = request};
  for (const state::Target& target : request.targets) {
    if (request.runs()) {
      prepared.keys.push_back(session.keys.series_of(target, request.workload));
      prepared.artifacts.push_back(session.results.build_of(target).artifact);
    } else {
      prepared.keys.push_back(session.keys.recipe_of(target));
      prepared.builder = free_builder(busy);
    }
  }
  const db::Store& store = session.state.store();
  db::Transaction transaction = store.transaction();
  session.keys.record(store, search);
  prepared.id = store.add_probe(search, probe::as_stored(prepared));
  transaction.commit();
  // A database that was deleted or restored gives out ids again; old results must not pass for new.
  const std::filesystem::path folder = session.state.folders().probe(prepared.id);
  vm::remove_tree(folder);
  probe::write_probe_file(folder, file_for(session, prepared));
  return prepared;
}

}  // namespace culprit::control
