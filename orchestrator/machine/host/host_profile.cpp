#include <fmt/format.h>

#include <algorithm>
#include "machine/host/callgrind.h"
#include "machine/host/host_machine.h"
#include "machine/perf.h"
#include "model/errors.h"
#include "vm/host/files.h"
#include "vm/host/process.h"
#include "vm/local/instruction_tool.h"

namespace culprit::machine {

// Where instructions are the metric, only they can explain it.
bool HostMachine::can_count() const {
  return vm::find_program("valgrind") &&
         (std::ranges::any_of(settings().workloads, &config::Workload::counts_instructions) ||
          !vm::find_program("perf"));
}

std::optional<double> HostMachine::cost_of_profile(const std::filesystem::path& artifact) const {
  constexpr double slowdown_of_callgrind = 50;
  constexpr double slowdown_of_others = 3;
  if (!(can_count() || vm::find_program("perf")) || !holds_a_program(artifact)) {
    return std::nullopt;
  }
  const bool runs_at_full_speed =
      !only_counts() || vm::instruction_tool() == vm::InstructionTool::Perf;
  return can_count() && runs_at_full_speed ? slowdown_of_callgrind : slowdown_of_others;
}

model::RunResult HostMachine::count(const RunRequest& request, CallTree& calls) const {
  const std::filesystem::path folder = std::filesystem::absolute(request.scratch / ".callgrind");
  std::filesystem::create_directories(folder);
  RunRequest counted = request;
  counted.workload.counts_instructions = false;
  counted.workload.command = under_callgrind(request.workload.command, folder);
  counted.workload.timeout *= 50;
  model::RunResult result = run(counted);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    add_callgrind_counts(vm::read_file(entry.path()), calls);
  }
  return result;
}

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
  recording.workload.counts_instructions = false;
  recording.workload.command = under_perf(request.workload.command, data, "dwarf,4096");
  model::RunResult result = run(recording);
  if (result.outcome != model::Outcome::Ok) {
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
