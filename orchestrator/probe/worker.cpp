#include "probe/worker.h"

#include <sched.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "build/artifact_cache.h"
#include "build/build.h"
#include "machine/machine.h"
#include "model/errors.h"
#include "probe/host_lock.h"
#include "probe/probe.h"
#include "state/catalog.h"
#include "state/folders.h"
#include "state/json.h"
#include "support/text.h"

namespace culprit::run {
namespace {

std::string this_host() {
  if (const char* node = std::getenv("SLURMD_NODENAME")) {
    return node;
  }
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

double in_seconds(std::chrono::milliseconds time) {
  return std::chrono::duration<double>(time).count();
}

/// Fills in what builds and runs share.
template <typename Outcome>
Result result_of(const Outcome& done) {
  Result result{
      .attempt = {.outcome = db::outcome::ok,
                  .host = this_host(),
                  .started_at = std::time(nullptr) - static_cast<std::int64_t>(done.seconds),
                  .seconds = done.seconds,
                  .warnings = json_text(done.warnings)}};
  if (const auto* failure = std::get_if<model::Failure>(&done.outcome)) {
    result.attempt.outcome =
        failure->skipped ? db::outcome::skipped : model::name_of(failure->kind);
    result.attempt.reason = support::printable(failure->reason);
  } else if (const auto* fault = std::get_if<model::HostFault>(&done.outcome)) {
    result.attempt.outcome = db::outcome::host_fault;
    result.attempt.reason = support::printable(fault->reason);
    result.if_repeated = fault->if_repeated ? model::name_of(*fault->if_repeated) : "";
  }
  return result;
}

/// Keeps this process and its children off the CPUs that runs have to themselves.
void leave_alone(const std::vector<unsigned>& reserved) {
  cpu_set_t cpus;
  ::sched_getaffinity(0, sizeof cpus, &cpus);
  for (const unsigned cpu : reserved) {
    CPU_CLR(cpu, &cpus);
  }
  ::sched_setaffinity(0, sizeof cpus, &cpus);
}

Result build_target(const Briefing& briefing, const config::Settings& settings) {
  const Probe& probe = briefing.probe;
  const Target& target = probe.order.targets.front();
  const Folders folders{.work = briefing.work_folder};
  build::Request request{.settings = settings,
                         .build = config::with_ranges(settings.build.value(), target.ranges),
                         .repository = briefing.repository,
                         .commit = target.commit.value(),
                         .clean = probe.order.kind == Order::Kind::CleanBuild,
                         .revert = target.revert,
                         .cherry_pick = target.cherry_pick,
                         .patches = {target.patches.begin(), target.patches.end()},
                         .builder = folders.builders() / std::to_string(probe.builder),
                         .cache = folders.artifacts(),
                         .log = folders.log(probe.id, 0)};
  request.build.cherry_pick = briefing.cherry_pick;
  if (settings.search.jobs > 1) {
    leave_alone(settings.machine.pin);
  }
  const model::BuildResult done = build::build(request);

  Result result = result_of(done);
  result.attempt.time_limit = in_seconds(request.build.timeout);
  const bool reuses_tree =
      request.build.incremental || request.build.system != config::System::Command;
  result.clean = request.clean || !reuses_tree;
  if (const auto* built = std::get_if<model::Built>(&done.outcome)) {
    result.attempt.artifact = built->artifact;
    result.clean = result.clean || built->clean;
    result.inputs = built->inputs;
  }
  return result;
}

Result run_target(const Briefing& briefing, const config::Settings& settings, std::size_t slot) {
  const Probe& probe = briefing.probe;
  const Folders folders{.work = briefing.work_folder};
  const auto artifact = build::ArtifactCache(folders.artifacts()).find(probe.artifacts.at(slot));
  if (!artifact) {
    throw model::HostError("an artifact has vanished from " + folders.artifacts().string());
  }
  const vm::TemporaryFolder scratch(folders.probe(probe.id));
  const RunRequest request{.settings = settings,
                           .workload = workload_named(settings, probe.order.workload),
                           .commit = probe.order.targets[slot].commit_hex(),
                           .artifact = *artifact,
                           .artifact_digest = probe.artifacts[slot],
                           .scratch = scratch.path(),
                           .cache = folders.prepared(),
                           .log = folders.log(probe.id, static_cast<std::int64_t>(slot))};
  model::RunResult done = run_once(request);

  Result result = result_of(done);
  const bool in_boot = result.attempt.outcome == model::name_of(model::FailureKind::Boot);
  result.attempt.time_limit =
      in_seconds(in_boot ? settings.machine.boot_timeout : request.workload.timeout);
  result.attempt.artifact = request.artifact_digest;
  result.conditions = std::move(done.conditions);
  result.out = std::move(done.out);
  result.err = std::move(done.err);
  if (const auto* completed = std::get_if<model::Completed>(&done.outcome)) {
    result.times = completed->times;
  }
  return result;
}

config::Settings settings_for(const Briefing& briefing, std::size_t slot) {
  config::Settings settings = config::parse(briefing.config_text, briefing.config_file,
                                            briefing.probe.order.targets.at(slot).variant);
  settings.machine.accel = briefing.accelerators.at(slot);
  return settings;
}

void work_through(const std::filesystem::path& folder, const Briefing& briefing) {
  const Order& order = briefing.probe.order;
  const bool runs = order.kind == Order::Kind::Run;
  std::size_t slot = 0;
  try {
    config::Settings settings = settings_for(briefing, 0);
    const bool on_cluster = settings.executor.kind == config::ExecutorKind::Slurm;
    // On a cluster, keeping jobs apart is the scheduler's work.
    HostLock lock;
    if (!on_cluster) {
      lock = runs ? HostLock::for_running(settings.machine) : HostLock::for_building();
    }
    for (; slot < order.targets.size(); ++slot) {
      if (order.targets[slot].variant != settings.variant) {
        settings = settings_for(briefing, slot);
      }
      const Result result =
          runs ? run_target(briefing, settings, slot) : build_target(briefing, settings);
      if (on_cluster && result.attempt.outcome != db::outcome::ok) {
        // scancel signals a job's processes one by one. If that is what failed, our turn is next.
        std::this_thread::sleep_for(std::chrono::seconds(2));
      }
      publish_result(folder, slot, result);
      if (result.attempt.outcome == db::outcome::host_fault) {
        return;
      }
    }
  } catch (const model::InputError& problem) {
    publish_result(folder, slot, {.refusal = problem.what()});
  }
}

}  // namespace

int work_on_probe(const std::filesystem::path& folder) {
  try {
    work_through(folder, read_briefing(folder));
    return EXIT_SUCCESS;
  } catch (const std::exception& problem) {
    std::fputs(problem.what(), stderr);
    return EXIT_FAILURE;
  }
}

}  // namespace culprit::run
