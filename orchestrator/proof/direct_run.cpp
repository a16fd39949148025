#include "proof/direct_run.h"

#include <fmt/format.h>

#include "model/errors.h"

namespace culprit::run {
namespace {

/// Among the probes' folders, which are on the disk that runs use.
std::filesystem::path scratch_parent(const Lab& lab) {
  const std::filesystem::path parent = lab.folders().probe(0).parent_path();
  std::filesystem::create_directories(parent);
  return parent;
}

}  // namespace

std::vector<Order> Provision::next(const std::vector<Order>& pending, std::size_t /*slots*/) {
  for (const Target& target : targets_) {
    const BuildStatus build = lab_.build_of(target);
    if (build.state.value_or(model::BuildState::Built) != model::BuildState::Built) {
      throw model::InputError(
          fmt::format("{0} does not build: {1}\n`culprit log {0}` has the whole output, and "
                      "`culprit retry {0}` "
                      "gives it another chance",
                      target.commit->brief(), build.reason));
    }
    if (pending.empty() && (build.artifact.empty() || !lab_.cache().find(build.artifact))) {
      return {{Order::Kind::Build, {target}}};
    }
  }
  return {};
}

DirectRun::DirectRun(Lab& lab, const Target& target, const std::string& workload,
                     const std::string& purpose)
    : scratch_(scratch_parent(lab)) {
  const config::Settings& settings = lab.settings_of(target.variant);
  const std::string digest = lab.build_of(target).artifact;
  const auto artifact = digest.empty() ? std::nullopt : lab.cache().find(digest);
  if (!artifact) {
    throw model::InputError(fmt::format(
        "the cache has no build of {}. Try again when no other culprit is at work in {}",
        target.commit->brief(), lab.folders().state.string()));
  }
  request_ = {.settings = settings,
              .workload = workload_named(settings, workload),
              .commit = target.commit_hex(),
              .artifact = *artifact,
              .artifact_digest = digest,
              .scratch = scratch_.path(),
              .cache = lab.folders().prepared(),
              .log = lab.folders().work / (purpose + ".log")};
}

}  // namespace culprit::run
