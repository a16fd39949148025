#pragma once

#include <set>
#include <string>

#include "probe/probe.h"
#include "state/results.h"
#include "state/state.h"

namespace culprit::control {

/// Puts workers' results into the store, and logs each in a line.
class Importer {
 public:
  Importer(const state::State& state, state::Results& results) : state_(state), results_(results) {}

  /// Changes nothing if the result is already stored.
  void store(const probe::Probe& probe, std::size_t slot, const probe::Result& result);

  /// The probe will give no more results. Removes its folder.
  void close(const probe::Probe& probe);

 private:
  void log(const probe::Probe& probe, std::size_t slot, const db::Attempt& attempt);
  void log_values(const std::string& name, const probe::Probe& probe, const db::Attempt& attempt);
  void warn_once(const std::string& warning);

  const state::State& state_;
  state::Results& results_;
  std::set<std::string> warned_;
};

}  // namespace culprit::control
