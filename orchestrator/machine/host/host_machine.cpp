#include "machine/host/host_machine.h"

#include <algorithm>

#include "config/quantities.h"
#include "machine/conditions.h"
#include "machine/host_tools.h"
#include "machine/prepare.h"
#include "machine/working_copy.h"
#include "model/errors.h"
#include "vm/host/host_state.h"
#include "vm/local/host_run.h"
#include "vm/local/instruction_tool.h"

namespace culprit::machine {

bool HostMachine::only_counts() const {
  return std::ranges::all_of(settings().workloads, [](const config::Workload& workload) {
    return std::ranges::all_of(workload.metrics, &config::Metric::counts_instructions);
  });
}

std::vector<std::string> HostMachine::noise_sources() const {
  if (only_counts()) {
    return {};
  }
  std::vector<std::string> sources = host_noise_sources();
  const auto isolated = config::parse_cpu_list(vm::read_host_state().isolated_cpus);
  if (isolated && spec().pin.size() > 1 &&
      std::ranges::find_first_of(spec().pin, *isolated) != spec().pin.end()) {
    sources.emplace_back(
        "machine.pin names CPUs of isolcpus=, between which Linux moves no thread, so a parallel "
        "workload stays on one. Pin its threads in the command, or keep CPUs free with a cpuset.");
  }
  return sources;
}

void HostMachine::check_setup() const {
  if (runs_here()) {
    require_workload_programs(settings());
  }
}

model::Facts HostMachine::own_facts() const {
  model::Facts facts = host_facts();
  facts.insert({{"machine", "host"}, {"host kernel", runs_here() ? vm::host_kernel() : ""}});
  return facts;
}

std::string HostMachine::instruction_counter() const {
  if (!runs_here()) {
    return "the node's tool";
  }
  const auto tool = vm::instruction_tool();
  if (!tool) {
    throw model::InputError(
        "counting instructions on the host needs perf and a CPU that counts for it, or else "
        "valgrind. Install linux-perf or valgrind");
  }
  const auto counts_kernel = [](const config::Workload& workload) {
    return workload.counts_instructions &&
           std::ranges::any_of(workload.metrics, [](const config::Metric& metric) {
             return metric.judged.name == "kernel_instructions";
           });
  };
  if (tool != vm::InstructionTool::Perf &&
      std::ranges::any_of(settings().workloads, counts_kernel)) {
    throw model::InputError(
        "perf cannot count instructions on this host, and valgrind does not see the kernel's. "
        "Measure \"instructions\", or count in a QEMU guest");
  }
  return tool == vm::InstructionTool::Perf ? "perf" : "valgrind";
}

vm::SessionResult HostMachine::perform(const RunRequest& request, vm::Session session) const {
  vm::SessionResult prepared = prepare(spec(), request, session, PreparedOn::Host,
                                       [](const RunRequest& /*own*/, const vm::Session& preparing) {
                                         return vm::run_on_host(preparing);
                                       });
  if (!prepared.completed()) {
    return prepared;
  }
  std::optional<WorkingCopy> copy;
  if (!session.prepared.empty()) {
    session.prepared = copy.emplace(session.prepared, request.cache).path();
  }
  return vm::run_on_host(session, spec().pin);
}

}  // namespace culprit::machine
