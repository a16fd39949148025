#pragma once

#include <string>
#include <vector>

#include "control/controller.h"
#include "machine/machine.h"
#include "vm/host/files.h"

// Runs that are no measurements, and so need no probe: profiles and shells.
namespace culprit::run {

/// Builds whichever of some targets are not in the cache.
class Provision : public Strategy {
 public:
  Provision(Lab& lab, std::vector<Target> targets) : lab_(lab), targets_(std::move(targets)) {}

  /// Throws model::InputError if one does not build.
  std::vector<Order> next(const std::vector<Order>& pending, std::size_t slots) override;

 private:
  Lab& lab_;
  std::vector<Target> targets_;
};

/// The request for one run of a target that is in the cache, with scratch space that lasts as long
/// as this does. Its log, which stays, is named after its `purpose`.
class DirectRun {
 public:
  DirectRun(Lab& lab, const Target& target, const std::string& workload,
            const std::string& purpose);

  const RunRequest& request() const { return request_; }

 private:
  vm::TemporaryFolder scratch_;
  RunRequest request_;
};

}  // namespace culprit::run
