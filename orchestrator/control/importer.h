#pragma once

#include <set>
#include <string>

#include "probe/probe.h"
#include "state/session.h"

namespace culprit::control {

/// Puts workers' results into the store, and logs each in a line.
class Importer {
 public:
  explicit Importer(state::Session& session)
      : state_(session.state),
        results_(session.results),
        secrets_(session.project.settings().secrets),
        has_several_workloads_(session.project.settings().workloads.size() > 1),
        has_test_(session.project.settings().has_test()) {}

  /// Changes nothing if the result is already stored.
  void store(const probe::Probe& probe, std::size_t slot, probe::Result result);

  /// The probe will give no more results. Removes its folder.
  void close(const probe::Probe& probe);

 private:
  void log(const probe::Probe& probe, std::size_t slot, const db::Attempt& attempt);
  void log_values(const std::string& name, const std::string& workload, const db::Attempt& attempt);
  void warn_once(const std::string& warning);

  const state::State& state_;
  state::Results& results_;
  const config::Secrets& secrets_;
  bool has_several_workloads_;
  bool has_test_;
  std::set<std::string> warned_;
};

}  // namespace culprit::control
