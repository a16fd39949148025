#pragma once

#include "machine/lab/lab_link.h"
#include "machine/machine.h"

namespace culprit::machine {

/// kind = "ssh"
class LabMachine final : public Machine {
 public:
  using Machine::Machine;

  void check_artifact(const std::filesystem::path& folder) const override;
  model::Facts identify() const override;
  void give_back() const override;
  bool workload_sees_commit() const override { return false; }
  std::string description() const override;
  std::vector<std::string> noise_sources() const override;
  Lease lease() const override;
  void check_profiler() const override;
  /// The reboot takes most of the time, with or without perf.
  std::optional<double> cost_of_profile(const std::filesystem::path& /*artifact*/) const override {
    return 1.5;
  }
  model::RunResult profile(const RunRequest& request, Profile& profile) const override;

 private:
  void check_setup() const override;
  model::Facts own_facts() const override;
  bool may_use_host_programs() const override { return false; }
  vm::SessionResult perform(const RunRequest& request, vm::Session session) const override;

  /// By machine. They are asked once.
  const std::vector<LabAnswer>& inspections() const;
  void fetch_kernel_config() const;

  mutable std::vector<LabAnswer> inspections_;
};

}  // namespace culprit::machine
