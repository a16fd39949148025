#pragma once

#include <memory>
#include <string>
#include <vector>

#include "control/controller.h"
#include "machine/machine.h"
#include "vm/host/files.h"

// Runs that are no measurements, and so need no probe: profiles, shells and trials.
namespace culprit::proof {

/// Builds whichever of some targets are not in the cache.
class EnsureBuilt : public control::Strategy {
 public:
  EnsureBuilt(state::Session& session, std::vector<state::Target> targets)
      : session_(session), targets_(std::move(targets)) {}

  /// Throws model::InputError if one does not build.
  std::vector<state::ProbeRequest> next(const std::vector<state::ProbeRequest>& pending,
                                        std::size_t slots) override;

 private:
  state::Session& session_;
  std::vector<state::Target> targets_;
};

/// The request for one run of a target that is in the cache, with scratch space that lasts as long
/// as this does. Its log, which stays, is named after its `purpose`.
class DirectRun {
 public:
  DirectRun(const state::State& state, const state::Project& project, const state::Results& results,
            const state::Target& target, const std::string& workload, const std::string& purpose);

  const machine::RunRequest& request() const { return request_; }
  void profile_metric(const std::string& metric) { request_.profiled_metric = metric; }
  const std::string& name() const { return name_; }
  const machine::Machine& machine() const { return *machine_; }
  void use_accelerator(config::Accel accelerator) { settings_.machine.accel = accelerator; }

  /// Throws model::HostError or model::InputError if the run of this request failed.
  void require_completed(const model::RunResult& result) const;
  /// Does `work` as guarded() does, once the timed runs of others, which it would disturb, are
  /// over.
  std::string in_own_process(const std::function<std::string()>& work) const;

 private:
  std::string name_;
  vm::TemporaryFolder scratch_;
  config::Settings settings_;
  std::unique_ptr<machine::Machine> machine_ = machine::machine_for(settings_);
  machine::RunRequest request_;
};

}  // namespace culprit::proof
