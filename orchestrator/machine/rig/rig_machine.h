#pragma once

#include "machine/machine.h"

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

}  // namespace culprit::machine
