#pragma once

#include <span>
#include <string>
#include <string_view>

#include "vm/spec/machine_spec.h"

// The disks and network cards of a QEMU guest: what QEMU calls them, and what drives them.
namespace culprit::vm {

struct DiskModel {
  std::string_view name;
  /// QEMU's devices. {virtio} is the board's kind of virtio device, {index} counts the disks, and
  /// {bus} and {unit} are the place of an IDE disk.
  std::string_view controller;
  std::string_view device;
  unsigned most_disks;
  std::string_view DiskNames::* guest_name;
  std::string_view linux_modules;
  std::string_view linux_options;
};

std::span<const DiskModel> disk_models();

/// Throws SetupError if there is none of that name.
const DiskModel& disk_model_of(const MachineSpec& machine);

/// What the machine's system calls its first disk: "vda", "ld0a".
std::string_view first_disk_name(const MachineSpec& machine);

/// Names, with a space after each.
struct LinuxDriver {
  std::string modules;
  std::string options;  ///< Of the kernel's config, without "CONFIG_".
};

LinuxDriver linux_disk_driver(const MachineSpec& machine);
LinuxDriver linux_card_driver(const MachineSpec& machine);
/// For the port that brings results back. Empty on x86, where that is a second serial port.
LinuxDriver linux_results_driver(const MachineSpec& machine);

}  // namespace culprit::vm
