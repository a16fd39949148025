#include "control/interrupt.h"

#include <unistd.h>

#include <csignal>

namespace culprit::control {
namespace {

volatile std::sig_atomic_t deferring_signals = 0;
volatile std::sig_atomic_t noted_signal = 0;

void on_ending_signal(int signal) {
  if (deferring_signals == 0 || noted_signal != 0) {
    ::_exit(128 + signal);
  }
  noted_signal = signal;
}

}  // namespace

void exit_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup means it. A shell's background job ignores SIGINT too, but `kill -INT` should stop it.
    if (std::signal(signal, on_ending_signal) == SIG_IGN && signal == SIGHUP) {
      std::signal(signal, SIG_IGN);
    }
  }
}

DeferredSignals::DeferredSignals() { deferring_signals = 1; }

DeferredSignals::~DeferredSignals() { deferring_signals = 0; }

void DeferredSignals::check() {
  if (noted_signal != 0) {
    throw Interrupted(noted_signal);
  }
}

}  // namespace culprit::control
