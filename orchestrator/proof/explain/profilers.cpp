#include "proof/explain/profilers.h"

#include <fmt/format.h>

#include "build/artifact_cache.h"
#include "model/errors.h"
#include "proof/explain/symbols.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::proof {
namespace {

void require_completed(const run::RunRequest& request, const model::RunResult& result) {
  if (const auto* fault = std::get_if<model::HostFault>(&result.outcome)) {
    throw model::HostError(fault->reason);
  }
  if (const auto* failure = std::get_if<model::Failure>(&result.outcome)) {
    throw model::InputError(fmt::format("a profiled run of {:.12} failed ({}): {}\nIts log is {}",
                                        request.commit, model::name_of(failure->kind),
                                        failure->reason, request.log.string()));
  }
}

Symbols symbols_of(const run::RunRequest& request) {
  const auto text_of = [&](const char* name) {
    const std::filesystem::path file = request.artifact / name;
    return std::filesystem::exists(file) ? vm::read_file(file) : "";
  };
  Symbols symbols(text_of(build::artifact::symbols), text_of(build::artifact::sources));
  if (symbols.empty()) {
    throw model::InputError(
        fmt::format("the build of {:.12} has no symbols to name functions by. Have build.command "
                    "copy System.map, or the output of `nm -n`, to $CULPRIT_OUT/symbols",
                    request.commit));
  }
  return symbols;
}

void profile_guest(run::RunRequest request, Profile& profile) {
  const Symbols symbols = symbols_of(request);
  if (request.settings.machine.os == vm::Os::Linux) {
    request.settings.machine.kernel_args += " nokaslr";
  }
  // Not in the state folder: a socket's path must be short.
  const vm::TemporaryFolder folder("/tmp");
  vm::Sampler sampler(folder.path() / "qmp");
  require_completed(request, run::run_once(request, {.qmp_socket = folder.path() / "qmp",
                                                     .on_start = [&] { sampler.start(); },
                                                     .on_end = [&] { sampler.stop(); }}));
  symbols.resolve(sampler.finish(), profile);
}

/// The clock event works in virtual machines too, where there are no cycle counters.
std::string under_perf(const std::string& command, const std::filesystem::path& data) {
  return fmt::format(
      "exec perf record --quiet --no-buildid --no-buildid-cache --event cpu-clock --freq 1999 "
      "--output {} -- sh -c {}",
      vm::shell_quote(data), vm::shell_quote(command));
}

void profile_host(run::RunRequest request, Profile& profile) {
  const std::filesystem::path data = request.scratch / ".perf";
  request.workload.command = under_perf(request.workload.command, data);
  require_completed(request, run::run_once(request));
  const vm::Output report =
      vm::run({.arguments = {"perf", "report", "--input", data, "--stdio", "--quiet", "--fields",
                             "sample,dso,sym", "--field-separator", "\t"},
               .unset_env = {"DEBUGINFOD_URLS"}});
  if (!report.exit.ok()) {
    throw model::HostError(
        fmt::format("perf report {}: {}", vm::describe(report.exit), report.err));
  }
  add_perf_report(report.out, profile);
}

}  // namespace

void check_profiler(const config::Settings& settings) {
  if (settings.machine.kind == config::MachineKind::Command) {
    throw model::InputError(fmt::format(
        "{}: culprit cannot look into a machine of kind = \"command\". Use the rig's own "
        "profiler, or explain the step with kind = \"qemu\"",
        settings.file.string()));
  }
  if (settings.machine.kind != config::MachineKind::Host) {
    return;
  }
  if (!vm::find_program("perf")) {
    throw model::InputError(
        "profiling on the host needs perf, which is not on PATH. Install linux-perf (on Ubuntu, "
        "linux-tools-generic)");
  }
  const vm::TemporaryFolder folder;
  const vm::Output trial = vm::run(vm::shell(under_perf("true", folder.path() / "trial")));
  if (!trial.exit.ok()) {
    throw model::InputError(
        fmt::format("perf may not record here. Try `sysctl kernel.perf_event_paranoid=1` as root. "
                    "perf {}: {:.300}",
                    vm::describe(trial.exit), trial.err));
  }
}

void profile_run(const run::RunRequest& request, Profile& profile) {
  if (request.settings.machine.kind == config::MachineKind::Host) {
    profile_host(request, profile);
  } else {
    profile_guest(request, profile);
  }
}

}  // namespace culprit::proof
