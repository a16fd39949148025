#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "vm/host/process.h"
#include "vm/qemu/command_line.h"
#include "vm/qemu/qmp.h"
#include "vm/session/session.h"

namespace culprit::vm {

/// A running QEMU, which is killed when this object goes.
class QemuProcess {
 public:
  /// With several pinned CPUs, each of the guest's gets one of its own.
  QemuProcess(const MachineSpec& machine, Launch launch, const Session& session);

  const std::string& command_line() const { return command_line_; }
  /// Empty while it runs. It does not wait.
  std::optional<Exit> exit() { return process_->wait({}); }
  /// To be called while the guest is silent. Where it times the console by instructions, QEMU
  /// outlives the guest, whose last line may be unread yet.
  void quit_if_guest_ended();
  int exit_descriptor() const { return process_->exit_descriptor(); }
  /// Has what QEMU itself prints.
  int complaint_descriptor() const { return complaints_.read_end.number(); }

  /// For Purpose::Profile.
  Qmp& qmp() { return qmp_.value(); }

  /// Seconds since its start. On the instruction clock they are the guest's, without idle time.
  double seconds();

 private:
  void pin_threads(const std::vector<unsigned>& cpus);

  bool counts_instructions_;
  std::optional<double> final_seconds_;
  std::string command_line_;
  Pipe complaints_ = Pipe::open();
  std::optional<Process> process_;
  std::optional<Qmp> qmp_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace culprit::vm
