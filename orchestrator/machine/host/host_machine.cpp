#include "machine/host/host_machine.h"

#include "machine/conditions.h"
#include "machine/host_tools.h"
#include "machine/prepare.h"
#include "vm/host/host_state.h"
#include "vm/local/host_run.h"

namespace culprit::machine {

std::vector<std::string> HostMachine::noise_sources() const { return host_noise_sources(); }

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

vm::SessionResult HostMachine::perform(const RunRequest& request, vm::Session session) const {
  const vm::SessionResult prepared =
      prepare(spec(), request, session, PreparedOn::Host,
              [](const vm::Session& preparing) { return vm::run_on_host(preparing); });
  return prepared.completed() ? vm::run_on_host(session, spec().pin) : prepared;
}

}  // namespace culprit::machine
