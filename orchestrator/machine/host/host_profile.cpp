#include <fmt/format.h>

#include "machine/host/host_machine.h"
#include "machine/perf.h"
#include "model/errors.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::machine {

void HostMachine::check_profiler() const {
  if (!vm::find_program("perf")) {
    throw model::InputError(
        "profiling on the host needs perf, which is not on PATH. Install linux-perf (on Ubuntu, "
        "linux-tools-generic)");
  }
  const vm::TemporaryFolder folder;
  const vm::Output trial =
      vm::run(vm::shell(under_perf("true", vm::shell_quote(folder.path() / "trial"), "fp")));
  if (!trial.exit.ok()) {
    throw model::InputError(
        fmt::format("perf may not record here. Try `sysctl kernel.perf_event_paranoid=1` as root. "
                    "perf {}: {:.300}",
                    vm::describe(trial.exit), trial.err));
  }
}

model::RunResult HostMachine::profile(const RunRequest& request, Profile& profile) const {
  const std::string data = vm::shell_quote(request.scratch / ".perf");
  RunRequest recording = request;
  recording.workload.command = under_perf(request.workload.command, data, "dwarf,4096");
  model::RunResult result = run(recording);
  if (!std::holds_alternative<model::Completed>(result.outcome)) {
    return result;
  }
  const vm::Output report =
      vm::run(vm::shell(perf_report_line(data)), {.limit = std::size_t{1} << 30U});
  if (!report.exit.ok()) {
    throw model::HostError(
        fmt::format("perf report {}: {}", vm::describe(report.exit), report.err));
  }
  add_perf_report(report.out, profile);
  return result;
}

}  // namespace culprit::machine
