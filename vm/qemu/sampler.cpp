#include "vm/qemu/sampler.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <nlohmann/json.hpp>
#include <optional>
#include <random>
#include <string>

namespace culprit::vm {
namespace {

std::optional<std::uint64_t> program_counter(std::string_view registers) {
  // x86-64, i386, AArch64, Arm, RISC-V and PowerPC.
  for (const std::string_view label : {"RIP=", "EIP=", " PC=", "R15=", " pc ", "NIP "}) {
    if (const std::size_t at = registers.find(label); at != std::string_view::npos) {
      const std::string_view digits = registers.substr(
          std::min(registers.find_first_not_of(' ', at + label.size()), registers.size()));
      std::uint64_t address = 0;
      const auto parsed =
          std::from_chars(digits.data(), digits.data() + digits.size(), address, 16);
      return parsed.ec == std::errc() ? std::optional(address) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

void add_register_dump(std::string_view dump, CpuSamples& samples) {
  while (!dump.empty()) {
    const std::string_view registers = dump.substr(0, dump.find("CPU#", 1));
    dump.remove_prefix(registers.size());
    if (registers.find("HLT=1") != std::string_view::npos) {
      ++samples.halted;
    } else if (const auto address = program_counter(registers)) {
      ++samples.running[*address];
    }
  }
}

Sampler::Sampler(Qmp& qemu) : qemu_(qemu) {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      sample_until(stop);
    } catch (const std::exception&) {
      trouble_ = stop.stop_requested() ? nullptr : std::current_exception();
    }
  });
}

void Sampler::sample_until(const std::stop_token& stop) {
  const nlohmann::json ask{{"execute", "human-monitor-command"},
                           {"arguments", {{"command-line", "info registers -a"}}}};
  // Uneven pauses, so as not to keep in step with the guest's timer.
  std::minstd_rand random;
  std::uniform_int_distribution<int> pause(400, 1200);
  while (!stop.stop_requested()) {
    const auto dump = qemu_.execute(ask);
    if (!dump) {
      return;
    }
    add_register_dump(dump->get_ref<const std::string&>(), samples_);
    std::this_thread::sleep_for(std::chrono::microseconds(pause(random)));
  }
}

CpuSamples Sampler::finish() {
  if (thread_.joinable()) {
    stop();
    thread_.join();
  }
  if (trouble_) {
    std::rethrow_exception(trouble_);
  }
  return std::move(samples_);
}

}  // namespace culprit::vm
