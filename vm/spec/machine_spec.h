#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "vm/spec/systems.h"

namespace culprit::vm {

/// A mistake in the settings, which no other build would cure. The message gives the fix.
class SetupError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;

enum class Accel { Auto, Kvm, Tcg };
enum class Clock { Real, Instructions };
enum class Firmware { Auto, Bios, Uefi };

/// The user's own commands that control a rig, each run under `sh -c`. Any may be empty.
struct RigHooks {
  std::string install;
  std::string boot;
  std::string verify;  ///< Shows that the requested build is the one that booted.
  std::string run;     ///< Runs $CULPRIT_COMMAND on the machine, with standard input and output.
  std::string power_cycle;
  std::string console;  ///< Prints the machine's console until it is ended.
};

/// A machine's settings, named as in docs/machines.md. Empty text stands for the default.
struct MachineSpec {
  Accel accel = Accel::Auto;
  Clock clock = Clock::Real;
  Os os = Os::Linux;
  std::string arch = "x86_64";
  std::string qemu;
  std::string qemu_machine;
  std::vector<std::string> qemu_args;
  Firmware firmware = Firmware::Auto;
  unsigned cpus = 1;
  std::uint64_t memory = 1024 * mebibyte;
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
  RigHooks rig;

  const System& system() const { return system_of(os); }
  /// On the instruction clock a build draws the same "random" addresses in every boot, and the next
  /// build others. That can pass for a step, so Linux is told to draw none.
  bool fixes_user_addresses() const { return os == Os::Linux && clock == Clock::Instructions; }
  bool is_x86() const { return arch == "x86_64" || arch == "i386"; }
  bool is_microvm() const { return qemu_machine.starts_with("microvm"); }
};

}  // namespace culprit::vm
