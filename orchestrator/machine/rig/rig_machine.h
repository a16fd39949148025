#pragma once

#include "machine/machine.h"
#include "vm/rig/rig.h"

namespace culprit::machine {

/// kind = "command"
class RigMachine final : public Machine {
 public:
  using Machine::Machine;

  bool workload_sees_commit() const override { return true; }
  std::string description() const override { return "a rig driven by commands"; }
  std::vector<std::string> noise_sources() const override { return {}; }
  Lease lease() const override;

 private:
  void check_setup() const override;
  model::Facts own_facts() const override;
  bool may_use_host_programs() const override { return false; }
  vm::SessionResult perform(const RunRequest& request, vm::Session session) const override;
};

// What rigs and lab machines have in common.

/// Throws vm::SetupError if a workload needs the download server.
void refuse_downloads(const config::Settings& settings);
vm::Rig rig_for(const config::Machine& machine, const RunRequest& request);
/// `run` carries out a session on the machine: first one for `prepare`, unless that is cached.
vm::SessionResult prepare_and_run(const config::Machine& machine, const RunRequest& request,
                                  vm::Session& session,
                                  const std::function<vm::SessionResult(const vm::Session&)>& run);

}  // namespace culprit::machine
