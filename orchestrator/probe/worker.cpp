#include "probe/worker.h"

#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <set>
#include <thread>
#include <utility>

#include "build/artifact_cache.h"
#include "build/build.h"
#include "build/checkout_guard.h"
#include "machine/host_lock.h"
#include "machine/machine.h"
#include "model/errors.h"
#include "probe/cluster_node.h"
#include "probe/notes.h"
#include "probe/probe.h"
#include "state/folders.h"
#include "state/results.h"
#include "state/stored_json.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/host/host_state.h"
#include "vm/host/process.h"

namespace culprit::probe {
namespace {

std::string this_host() {
  const char* node = std::getenv("SLURMD_NODENAME");
  return node != nullptr ? node : vm::host_name();
}

double in_seconds(std::chrono::milliseconds time) {
  return std::chrono::duration<double>(time).count();
}

/// Fills in what builds and runs share.
template <typename Done>
Result result_of(const Done& done) {
  return {.attempt = {.outcome = done.outcome,
                      .reason = support::printable(done.reason),
                      .host = this_host(),
                      .started_at = std::time(nullptr) - static_cast<std::int64_t>(done.seconds),
                      .seconds = done.seconds,
                      .warnings = state::json_text(done.warnings)},
          .if_repeated = done.if_repeated};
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

Result build_target(const ProbeFile& file, const config::Settings& settings) {
  const Probe& probe = file.probe;
  const state::Target& target = probe.request.targets.front();
  const state::Folders folders{.work = file.work_folder};
  using enum state::ProbeRequest::Kind;
  const auto kind = probe.request.kind;
  build::Request request{.settings = settings,
                         .build = config::with_ranges(settings.build.value(), target.ranges),
                         .repository = file.repository,
                         .commit = target.commit.value(),
                         .clean = kind == CleanBuild || kind == FreshBuild,
                         .uncached = kind == FreshBuild || kind == RoundTrip,
                         .revert = target.revert,
                         .cherry_pick = target.cherry_pick,
                         .patches = {target.patches.begin(), target.patches.end()},
                         .builder = folders.builders() / std::to_string(probe.builder),
                         .cache = folders.artifacts(),
                         .log = folders.log(probe.id, 0)};
  request.build.cherry_pick = file.cherry_pick;
  if (settings.search.jobs > 1) {
    leave_alone(settings.machine.pin);
  }
  const model::BuildResult done = build::build(request);

  Result result = result_of(done);
  result.attempt.time_limit = in_seconds(request.build.timeout);
  result.clean = done.clean;
  result.cached = done.cached;
  if (done.outcome == model::Outcome::Ok) {
    result.attempt.artifact = done.artifact;
    result.inputs = done.inputs;
    const build::ArtifactCache cache(request.cache);
    const auto earlier = cache.find(probe.artifacts.empty() ? "" : probe.artifacts.front());
    if (const auto now = cache.find(done.artifact);
        done.clean && !done.cached && earlier && now && now != earlier) {
      result.differing_files = support::differing_files(*earlier, *now);
    }
  }
  return result;
}

bool is_on_cluster(const config::Settings& settings) {
  return settings.executor.kind == config::ExecutorKind::Slurm;
}

Result result_of_run(model::RunResult done, const config::Settings& settings,
                     const machine::RunRequest& request) {
  Result result = result_of(done);
  const bool in_boot = result.attempt.outcome == model::Outcome::Boot;
  result.attempt.time_limit =
      in_seconds(in_boot ? settings.machine.boot_timeout : request.workload.timeout);
  result.attempt.artifact = request.artifact_digest;
  if (const auto& hosts = settings.machine.lab.hosts; hosts.size() > 1) {
    result.attempt.host = hosts.front();
  }
  result.conditions = std::move(done.conditions);
  result.exit_status = done.exit_status;
  result.out = std::move(done.out);
  result.err = std::move(done.err);
  result.earlier_samples = std::move(done.earlier_samples);
  result.times = done.times;
  result.counters = std::move(done.counters);
  return result;
}

/// A hint must never stop a search, so whatever goes wrong only leaves the profile empty.
Result profile_target(const config::Settings& settings, const machine::RunRequest& request) {
  const auto machine = machine::machine_for(settings);
  model::RunResult done;
  machine::CallTree calls;
  try {
    if (machine->can_count()) {
      done = machine->count(request, calls);
    } else {
      machine::Profile samples;
      done = machine->profile(request, samples);
      calls = samples.calls(1);
    }
  } catch (const std::runtime_error& problem) {
    done = {model::Outcome::Workload, problem.what()};
  }
  Result result = result_of(done);
  if (std::exchange(result.attempt.outcome, model::Outcome::Ok) == model::Outcome::Ok) {
    result.profile = calls.costs();
  }
  return result;
}

/// The results of one boot, from `slot` on.
std::vector<Result> run_target(const ProbeFile& file, const config::Settings& settings,
                               std::size_t slot) {
  const Probe& probe = file.probe;
  const state::Folders folders{.work = file.work_folder};
  const build::ArtifactCache cache(folders.artifacts());
  const std::string& digest = probe.artifacts.at(slot);
  const auto artifact =
      is_on_cluster(settings) ? await_artifact(cache, digest) : cache.find(digest);
  if (!artifact) {
    throw model::HostError("an artifact has vanished from " + folders.artifacts().string());
  }
  // A job's temporary folder is on the node's own disk, where nobody else's traffic is measured.
  const vm::TemporaryFolder scratch(is_on_cluster(settings) ? std::filesystem::temp_directory_path()
                                                            : folders.probe(probe.id));
  machine::RunRequest request{.workload = state::workload_named(settings, probe.workload_at(slot)),
                              .commit = probe.target_at(slot).commit_hex(),
                              .artifact = *artifact,
                              .artifact_digest = digest,
                              .tools = file.tools.at(slot),
                              .scratch = scratch.path(),
                              .cache = folders.prepared(),
                              .log = folders.log(probe.id, static_cast<std::int64_t>(slot))};
  if (probe.request.profiles()) {
    request.profiled_metric = probe.request.metric;
    return {profile_target(settings, request)};
  }
  if (settings.machine.share_boots) {
    request.followers.assign(settings.workloads.begin() + 1, settings.workloads.end());
    request.followers_run = probe.earlier_workloads.size();
  }
  const build::CheckoutGuard guard(settings, folders.builders());
  std::vector<Result> results;
  for (model::RunResult& done : machine::machine_for(settings)->run_all(request)) {
    results.push_back(result_of_run(std::move(done), settings, request));
  }
  guard.check(*artifact);
  return results;
}

config::Settings settings_for(const ProbeFile& file, std::size_t slot) {
  config::Settings settings =
      config::parse(file.config_text, file.config_file, file.probe.target_at(slot).variant);
  settings.machine.accel = file.accelerators.at(slot);
  if (auto& hosts = settings.machine.lab.hosts; !hosts.empty()) {
    std::ranges::rotate(
        hosts, hosts.begin() + static_cast<std::ptrdiff_t>(file.probe.builder % hosts.size()));
  }
  return settings;
}

/// Variants may differ in their CPUs or their rig.
machine::Lease lease_for(const ProbeFile& file) {
  std::set<std::string> resources;
  bool whole_host = false;
  for (std::size_t slot = 0; slot < file.probe.slots(); slot += file.probe.slots_a_target()) {
    const config::Settings settings = settings_for(file, slot);
    const machine::Lease own = machine::machine_for(settings)->lease();
    resources.insert(own.resources.begin(), own.resources.end());
    whole_host = whole_host || own.whole_host;
  }
  return {{resources.begin(), resources.end()}, whole_host};
}

/// Makes the host's fault of a result that the scheduler may have spoilt.
void allow_for_scheduler(std::vector<Result>& results, bool is_timed, SuspensionWatch& watch) {
  Result& result = results.front();
  const bool failed = results.back().attempt.outcome != model::Outcome::Ok;
  if (failed) {
    // scancel signals a job's processes one by one. If that is what failed, our turn is next.
    std::this_thread::sleep_for(std::chrono::seconds(2));
  }
  if (watch.was_suspended() && (failed || is_timed)) {
    result.attempt.outcome = model::Outcome::HostFault;
    result.attempt.reason =
        "the job was suspended while its clock ran. Use a partition that does not suspend jobs";
    result.if_repeated.reset();
  }
}

void work_through(const std::filesystem::path& folder, const ProbeFile& file) {
  const bool runs = file.probe.request.runs();
  std::size_t slot = 0;
  try {
    config::Settings settings = settings_for(file, 0);
    // On a cluster, keeping jobs apart is the scheduler's work.
    std::optional<machine::HostLock> lock;
    std::optional<SuspensionWatch> watch;
    if (is_on_cluster(settings)) {
      watch.emplace();
    } else {
      lock.emplace(runs ? lease_for(file) : machine::Lease(),
                   [&](const std::string& holder) { note_waiting(folder, holder); });
    }
    while (slot < file.probe.slots()) {
      if (file.probe.target_at(slot).variant != settings.variant) {
        settings = settings_for(file, slot);
      }
      auto results =
          runs ? run_target(file, settings, slot) : std::vector{build_target(file, settings)};
      if (watch && !file.probe.request.profiles()) {
        allow_for_scheduler(results, runs && settings.machine.clock == config::Clock::Real, *watch);
      }
      for (const Result& result : results) {
        publish_result(folder, slot++, result);
        if (result.attempt.outcome == model::Outcome::HostFault) {
          return;
        }
      }
    }
  } catch (const model::InputError& problem) {
    publish_result(folder, slot, {.refusal = problem.what()});
  }
}

}  // namespace

int work_on_probe(const std::filesystem::path& folder) {
  try {
    const ProbeFile file = read_probe_file(folder);
    if (file.verbose) {
      vm::observe_commands([folder](const vm::Command& command) { note_command(folder, command); });
    }
    work_through(folder, file);
    return EXIT_SUCCESS;
  } catch (const std::exception& problem) {
    std::fputs(problem.what(), stderr);
    return EXIT_FAILURE;
  }
}

}  // namespace culprit::probe
