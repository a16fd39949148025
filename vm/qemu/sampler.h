#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <map>
#include <string_view>
#include <thread>

namespace culprit::vm {

/// Where a guest's CPUs were found, and how often.
struct CpuSamples {
  std::map<std::uint64_t, std::size_t> running;  ///< By program counter.
  std::size_t halted = 0;
};

/// Adds each CPU in the output of QEMU's `info registers -a`.
void add_register_dump(std::string_view dump, CpuSamples& samples);

/// Profiles a guest from outside, by asking QEMU for its registers about once a millisecond.
class Sampler {
 public:
  explicit Sampler(std::filesystem::path qmp_socket) : socket_(std::move(qmp_socket)) {}

  /// Both return at once; a thread of its own does the asking in between.
  void start();
  void stop() { thread_.request_stop(); }

  /// Throws std::runtime_error if QEMU would not answer before it was told to stop.
  CpuSamples finish();

 private:
  void sample_until(const std::stop_token& stop);

  std::filesystem::path socket_;
  CpuSamples samples_;
  std::exception_ptr trouble_;
  std::jthread thread_;
};

}  // namespace culprit::vm
