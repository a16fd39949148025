#pragma once

#include <set>
#include <string>

#include "probe/probe.h"
#include "state/lab.h"

namespace culprit::run {

/// Puts workers' results into the store and the ledger, and logs each in a line.
class Importer {
 public:
  explicit Importer(Lab& lab) : lab_(lab) {}

  /// Changes nothing if the result is already stored.
  void store(const Probe& probe, std::size_t slot, const Result& result);

  /// The probe will give no more results. Removes its folder.
  void close(const Probe& probe);

 private:
  void log(const Probe& probe, std::size_t slot, const db::Attempt& attempt);
  std::string values_of(const Probe& probe, std::size_t slot, db::Id run);

  Lab& lab_;
  std::set<std::string> warned_;
};

/// "building 0123456789ab" or "running 0123456789ab, ba9876543210 (4 runs)".
std::string describe_order(const Order& order);

}  // namespace culprit::run
