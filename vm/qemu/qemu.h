#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "vm/session/job.h"

// QEMU's and the kernel's command lines. Pure.
namespace culprit::vm {

inline constexpr std::string_view guest_address = "10.0.2.15";
inline constexpr std::string_view download_address = "10.0.2.100";

struct Hardware {
  std::string program = "qemu-system-x86_64";
  std::string arch = "x86_64";
  std::string board;  ///< QEMU's -machine; empty for the architecture's usual one.
  bool kvm = false;
  bool instruction_clock = false;
  unsigned cpus = 1;
  std::uint64_t memory = std::uint64_t{1} << 30U;
  std::string cpu_model;  ///< Empty for the default.
  std::string disk_model = "virtio";
  std::string network_card;  ///< Empty for none.
  std::vector<std::string> extra_arguments;
  std::vector<unsigned> host_cpus;
};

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
  std::filesystem::path qmp_socket;
  std::string download_server;  ///< A command line, started for each connection.
};

/// Throws SetupError for an unknown disk model.
std::vector<std::string> qemu_arguments(const Hardware& hardware, const Launch& launch);

bool is_x86(std::string_view arch);
std::string board_of(const Hardware& hardware);
std::string cpu_model_of(const Hardware& hardware);

/// What Linux needs to use the console and stop on a panic, or a BSD to use it and find its root.
std::string base_kernel_arguments(const Hardware& hardware, Os os);

/// Linux's name for a partition of the first disk, or for all of it if `partition` is 0.
std::string first_disk_device(const Hardware& hardware, unsigned partition);

/// Linux's name for Launch::results_port.
std::string results_device(const Hardware& hardware);

/// The Linux modules that drive this hardware.
std::vector<std::string> drivers_for(const Hardware& hardware, bool has_disks);

}  // namespace culprit::vm
