#include "proof/direct_run.h"

#include <fmt/format.h>

#include "machine/host_lock.h"
#include "model/errors.h"
#include "proof/guarded.h"
#include "state/stored_secrets.h"

namespace culprit::proof {
namespace {

/// Among the probes' folders, which are on the disk that runs use.
std::filesystem::path scratch_parent(const state::State& state) {
  const std::filesystem::path parent = state.folders().probe(0).parent_path();
  std::filesystem::create_directories(parent);
  return parent;
}

}  // namespace

std::vector<state::ProbeRequest> EnsureBuilt::next(const std::vector<state::ProbeRequest>& pending,
                                                   std::size_t /*slots*/) {
  for (const state::Target& target : targets_) {
    const state::BuildStatus build = session_.results.build_of(target);
    if (!build.builds()) {
      throw model::InputError(
          fmt::format("{0} does not build: {1}\n`culprit log {0}` has the whole output, and "
                      "`culprit retry {0}` "
                      "gives it another chance",
                      target.commit->brief(), build.reason));
    }
    if (pending.empty() && target.commit &&
        (build.artifact.empty() || !session_.state.cache().find(build.artifact))) {
      return {{state::ProbeRequest::Kind::Build, {target}}};
    }
  }
  return {};
}

DirectRun::DirectRun(const state::State& state, const state::Project& project,
                     const state::Results& results, const state::Target& target,
                     const std::string& workload, const std::string& purpose)
    : name_(describe(target)),
      scratch_(scratch_parent(state)),
      settings_(project.settings_of(target.variant)) {
  const std::string digest = results.build_of(target).artifact;
  const auto artifact = digest.empty() ? std::nullopt : state.cache().find(digest);
  if (!artifact) {
    throw model::InputError(fmt::format(
        "the cache has no build of {}. Try again when no other culprit is at work in {}", name_,
        state.folders().state.string()));
  }
  request_ = {
      .workload = state::workload_named(settings_, workload),
      .commit = target.commit_hex(),
      .artifact = *artifact,
      .artifact_digest = digest,
      .tools = state::tools_of_series(state.store(), results.keys().series_of(target, workload)),
      .scratch = scratch_.path(),
      .cache = state.folders().prepared(),
      .log = state.folders().work / (purpose + ".log")};
}

std::string DirectRun::in_own_process(const std::function<std::string()>& work) const {
  return guarded([&] {
    const machine::HostLock lock(machine().lease(), machine::log_waiting);
    return work();
  });
}

void DirectRun::require_completed(const model::RunResult& result) const {
  state::hide_secrets_in(request_.log, settings_.secrets);
  if (result.outcome == model::Outcome::HostFault) {
    throw model::HostError(settings_.secrets.hidden_in(result.reason));
  }
  if (result.outcome != model::Outcome::Ok) {
    throw model::InputError(
        fmt::format("{} failed ({}): {}\nIts log is {}", name_, model::name_of(result.outcome),
                    settings_.secrets.hidden_in(result.reason), request_.log.string()));
  }
}

}  // namespace culprit::proof
