#pragma once

#include "machine/machine.h"

namespace culprit::machine {

/// kind = "host". Its profiler is in perf.cpp.
class HostMachine final : public Machine {
 public:
  using Machine::Machine;

  bool workload_sees_commit() const override { return true; }
  std::string description() const override { return "the host, with no guest" + pin_description(); }
  std::vector<std::string> noise_sources() const override;
  Lease lease() const override { return only_counts() ? Lease() : host_lease(); }
  void check_profiler() const override;
  bool can_count() const override;
  model::RunResult count(const RunRequest& request, CallTree& calls) const override;
  std::optional<double> cost_of_profile(const std::filesystem::path& artifact) const override;
  model::RunResult profile(const RunRequest& request, Profile& profile) const override;

 private:
  /// Other work on the host does not change a count of instructions.
  bool only_counts() const;
  void check_setup() const override;
  model::Facts own_facts() const override;
  std::string instruction_counter() const override;
  bool measures_scratch(const config::Workload& workload) const override {
    return !workload.preset.empty() ||
           (workload.setup + workload.command).find("CULPRIT_SCRATCH") != std::string::npos;
  }
  bool runs_scripts_on_host() const override { return true; }
  bool may_use_host_programs() const override { return true; }
  vm::SessionResult perform(const RunRequest& request, vm::Session session) const override;
};

}  // namespace culprit::machine
