#pragma once

#include <exception>
#include <string_view>
#include <thread>

#include "vm/qemu/qmp.h"
#include "vm/session/session.h"

namespace culprit::vm {

/// Adds each CPU in the output of QEMU's `info registers -a`.
void add_register_dump(std::string_view dump, CpuSamples& samples);

/// Profiles a guest from outside, by asking QEMU for its registers about once a millisecond.
class Sampler {
 public:
  /// Starts a thread that does the asking.
  explicit Sampler(Qmp& qemu);

  /// Returns at once.
  void stop() { thread_.request_stop(); }

  /// Throws std::system_error if QEMU would not answer before it was told to stop.
  CpuSamples finish();

 private:
  void sample_until(const std::stop_token& stop);

  Qmp& qemu_;
  CpuSamples samples_;
  std::exception_ptr trouble_;
  std::jthread thread_;
};

}  // namespace culprit::vm
