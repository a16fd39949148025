#pragma once

#include <functional>
#include <string>
#include <vector>

#include "machine/machine.h"
#include "vm/host/file_lock.h"
#include "vm/host/files.h"

namespace culprit::machine {

/// Keeps every culprit on this host, whoever runs it, from disturbing another's timed runs. The
/// constructor waits for its turn. $CULPRIT_LOCK_DIR moves the lock files.
class HostLock {
 public:
  /// Told for whom it waits, and an empty text once it has its turn.
  using OnWait = std::function<void(const std::string&)>;

  /// A build's lease is empty: any number may build at once.
  HostLock(const Lease& lease, OnWait on_wait);

 private:
  vm::Descriptor take(const std::string& name, vm::LockMode mode);

  OnWait on_wait_;
  bool waited_ = false;
  std::vector<vm::Descriptor> held_;
};

/// An OnWait for a command that waits itself.
void log_waiting(const std::string& holder);

}  // namespace culprit::machine
