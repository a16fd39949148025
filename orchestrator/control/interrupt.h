#pragma once

#include <exception>

namespace culprit::control {

/// Thrown once a signal has been noticed; the exit code is 128 + `signal`.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  const char* what() const noexcept override { return "interrupted"; }

  int signal;
};

/// Makes SIGINT, SIGTERM and SIGHUP end the process with 128 + N, but for SIGHUP under nohup.
void exit_on_signals();

/// While one exists, the first such signal is only noted, so that workers can be stopped in order.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  /// Throws Interrupted if one has arrived.
  static void check();
};

}  // namespace culprit::control
