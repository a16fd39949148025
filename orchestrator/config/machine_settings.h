#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace culprit::config {

enum class MachineKind { Qemu, Host, Command };
enum class Accel { Auto, Kvm, Tcg };
enum class Clock { Real, Instructions };
enum class GuestOs { Linux, NetBsd, FreeBsd };

/// The hooks of kind = "command", each run under `sh -c`.
struct Rig {
  std::string install;
  std::string boot;
  std::string verify;  ///< Shows that the requested build is the one that booted.
  std::string run;
  std::string power_cycle;
};

/// [machine]
struct Machine {
  MachineKind kind = MachineKind::Qemu;
  Accel accel = Accel::Auto;
  Clock clock = Clock::Real;
  GuestOs os = GuestOs::Linux;  ///< By default that of build.system.
  std::string arch = "x86_64";
  std::string qemu;  ///< Empty for qemu-system-ARCH.
  std::string qemu_machine;
  std::vector<std::string> qemu_args;
  unsigned cpus = 1;
  std::uint64_t memory = std::uint64_t{1} << 30U;
  std::string cpu_model;
  std::string kernel_args;
  std::optional<std::filesystem::path> image;  ///< A fixed disk for builds that give only a kernel.
  std::string disk_model = "virtio";
  std::string network_card;        ///< Empty: none, unless the workload needs one.
  std::uint64_t scratch_disk = 0;  ///< Bytes.
  std::string scratch_cache = "none";
  std::vector<unsigned> pin;  ///< Host CPUs that runs have to themselves.
  std::string user = "root";
  std::string password;
  std::chrono::milliseconds boot_timeout = std::chrono::minutes(5);
  Rig rig;
};

}  // namespace culprit::config
