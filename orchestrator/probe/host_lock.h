#pragma once

#include <vector>

#include "config/machine_settings.h"
#include "vm/host/files.h"

namespace culprit::run {

/// Keeps every culprit on this host, whoever runs it, from disturbing another's timed runs. The
/// constructors wait for their turn. $CULPRIT_LOCK_DIR moves the lock files.
class HostLock {
 public:
  /// Any number may build at once.
  static HostLock for_building();
  /// A run has the host to itself, unless it counts instructions, has CPUs of its own, or happens
  /// on another machine; a rig takes one run at a time.
  static HostLock for_running(const config::Machine& machine);

 private:
  void take(const std::string& name, int mode);
  void take_host(int mode);

  std::vector<vm::Descriptor> held_;
};

}  // namespace culprit::run
