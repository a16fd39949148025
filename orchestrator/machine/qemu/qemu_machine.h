#pragma once

#include "machine/machine.h"

namespace culprit::machine {

/// kind = "qemu". Its checks are in checks.cpp, and what describes it is in facts.cpp.
class QemuMachine final : public Machine {
 public:
  using Machine::Machine;

  void check_artifact(const std::filesystem::path& folder) const override;
  config::Accel choose_accelerator() const override;
  bool workload_sees_commit() const override { return false; }
  std::string description() const override;
  std::vector<std::string> noise_sources() const override;
  Lease lease() const override { return host_lease(); }
  void check_profiler() const override {}
  model::RunResult profile(const RunRequest& request, Profile& profile) const override;
  bool can_count() const override;
  std::optional<double> cost_of_profile(const std::filesystem::path& artifact) const override;
  model::RunResult count(const RunRequest& request, CallTree& calls) const override;

 private:
  void check_setup() const override;
  model::Facts own_facts() const override;
  std::string instruction_counter() const override;
  bool has_console() const override { return true; }
  bool measures_scratch(const config::Workload& workload) const override {
    return spec().scratch_disk > 0 || spec().image || spec().root.exists() || workload.download ||
           workload.disk_space > 0 ||
           (settings().build && settings().build->scope == config::Scope::Release);
  }
  bool may_use_host_programs() const override {
    return spec().system().is_like_host && !spec().image && !spec().root.exists();
  }
  vm::SessionResult perform(const RunRequest& request, vm::Session session) const override;
};

}  // namespace culprit::machine
