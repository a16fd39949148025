#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "vm/spec/machine_spec.h"

// QEMU's and the kernel's command lines. Pure.
namespace culprit::vm {

inline constexpr std::string_view guest_address = "10.0.2.15";
inline constexpr std::string_view download_address = "10.0.2.100";

/// On the instruction clock each instruction takes 2 to this power nanoseconds.
inline constexpr unsigned instruction_shift = 4;

struct Disk {
  std::filesystem::path file;
  std::string format = "raw";
  bool throwaway = false;  ///< Writes go to an overlay in TMPDIR that dies with QEMU.
  std::string cache = "unsafe";
};

/// Each path may be empty.
struct Launch {
  std::filesystem::path kernel;
  std::filesystem::path initrd;
  std::string kernel_arguments;
  std::vector<Disk> disks;  ///< Without a kernel, the first one boots.
  /// Serial ports: each is a pair of FIFOs, with ".in" and ".out" after this path.
  std::filesystem::path console;
  std::filesystem::path results_port;
  bool qmp_on_stdin = false;          ///< Which is then a socket.
  bool outlives_guest = false;        ///< QEMU only pauses when the guest resets or powers off.
  std::vector<std::string> firmware;  ///< Arguments; none for the board's own.
  std::string download_server;        ///< A command line, started for each connection.
  std::string plugin;                 ///< The value of -plugin.
  std::filesystem::path markers;      ///< Gets a copy of the results port, or else the console.
};

/// Throws SetupError for an unknown disk model, or too many disks.
std::vector<std::string> qemu_arguments(const MachineSpec& machine, const Launch& launch);

std::string qemu_program(const MachineSpec& machine);
std::string board_of(const MachineSpec& machine);
std::string cpu_model_of(const MachineSpec& machine);

/// What Linux needs to use the console and stop on a panic, or a BSD to use it and find its root.
std::string base_kernel_arguments(const MachineSpec& machine);

/// Linux's name for a partition of the first disk, or for all of it if `partition` is 0.
std::string first_disk_device(const MachineSpec& machine, unsigned partition);

/// Linux's name for Launch::results_port.
std::string results_device(const MachineSpec& machine);

}  // namespace culprit::vm
