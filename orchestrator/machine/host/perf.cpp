#include "machine/host/perf.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "machine/host/host_machine.h"
#include "model/errors.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::machine {
namespace {

/// The clock event works in virtual machines too, where there are no cycle counters.
std::string under_perf(const std::string& command, const std::filesystem::path& data) {
  return fmt::format(
      "exec perf record --quiet --no-buildid --no-buildid-cache --event cpu-clock --freq 1999 "
      "--output {} -- sh -ec {}",
      vm::shell_quote(data), vm::shell_quote(command));
}

}  // namespace

/// Lines are "SAMPLES <tab> OBJECT <tab> [.] SYMBOL".
void add_perf_report(const std::string& report, Profile& profile) {
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::size_t samples = 0;
    std::string object;
    std::string mode;
    std::string symbol;
    if (fields >> samples >> std::ws && std::getline(fields, object, '\t') && fields >> mode &&
        std::getline(fields, symbol)) {
      boost::trim(object);
      boost::trim(symbol);
      const bool unnamed = symbol.find_first_not_of("0123456789abcdefx") == std::string::npos &&
                           symbol.starts_with('0');
      profile.add(unnamed ? "[no symbol] " + object : symbol, object, samples);
    }
  }
}

void HostMachine::check_profiler() const {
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

model::RunResult HostMachine::profile(const RunRequest& request, Profile& profile) const {
  const std::filesystem::path data = request.scratch / ".perf";
  RunRequest recording = request;
  recording.workload.command = under_perf(request.workload.command, data);
  model::RunResult result = run(recording);
  if (!std::holds_alternative<model::Completed>(result.outcome)) {
    return result;
  }
  const vm::Output report =
      vm::run({.arguments = {"perf", "report", "--input", data, "--stdio", "--quiet", "--fields",
                             "sample,dso,sym", "--field-separator", "\t"},
               .unset_env = {"DEBUGINFOD_URLS"}});
  if (!report.exit.ok()) {
    throw model::HostError(
        fmt::format("perf report {}: {}", vm::describe(report.exit), report.err));
  }
  add_perf_report(report.out, profile);
  profile.source = "by perf";
  return result;
}

}  // namespace culprit::machine
