#include "machine/conditions.h"
#include "machine/machine.h"

namespace culprit::run {

using machine::machine_for;

model::RunResult run_once(const RunRequest& r, const RunObserver& observer) {
  return machine_for(r.settings)
      ->run({r.workload, r.commit, r.artifact, r.artifact_digest, r.scratch, r.cache, r.log,
             observer});
}

model::RunResult boot_on_terminal(const RunRequest& r) {
  return machine_for(r.settings)
      ->shell({r.workload, r.commit, r.artifact, r.artifact_digest, r.scratch, r.cache, r.log});
}

void check_machine(const config::Settings& settings) { machine_for(settings)->check(); }

config::Accel choose_accelerator(const config::Machine& machine) {
  return machine_for({.machine = machine})->choose_accelerator();
}

model::Facts machine_facts(const config::Settings& settings) {
  return machine_for(settings)->facts();
}

model::Facts workload_facts(const config::Settings& settings, const config::Workload& workload) {
  return machine_for(settings)->workload_facts(workload);
}

bool workload_sees_commit(const config::Machine& machine) {
  return machine_for({.machine = machine})->workload_sees_commit();
}

std::string describe(const config::Machine& machine) {
  return machine_for({.machine = machine})->description();
}

std::vector<std::string> host_noise_sources() { return machine::host_noise_sources(); }

}  // namespace culprit::run
