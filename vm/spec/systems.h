#pragma once

#include <span>
#include <string_view>

// All that culprit knows about running each operating system.
namespace culprit::vm {

enum class Os { Linux, NetBsd, FreeBsd, Other };  ///< Other stays last.

/// Text on the console after which a guest will never finish its session.
struct Symptom {
  enum class Kind { Panic, InitDied, CannotBoot, AtLoader, Halted };
  /// Some text is harmless elsewhere in a line.
  enum class Place { Anywhere, LineStart, WholeLine, StartOfRepeatedLine };

  std::string_view text;
  Kind kind;
  Place place = Place::Anywhere;
  std::string_view cure;
};

/// A name for each model of disk.
struct DiskNames {
  std::string_view virtio;
  std::string_view scsi;
  std::string_view ide;
  std::string_view ahci;
  std::string_view nvme;
};

struct System {
  Os os;
  std::string_view name;              ///< As a config spells it.
  std::span<const Symptom> symptoms;  ///< The first that matches a line counts.
  /// For a kernel that QEMU loads. {console} is Linux's name for it, {disk} is from `first_disk`.
  std::string_view kernel_arguments;
  std::string_view x86_kernel_arguments;  ///< These follow on x86.
  /// A kernel argument that keeps functions at the addresses of the symbol table.
  std::string_view fixed_addresses;
  /// Where the loader on its disk finds the kernel. Empty if QEMU can load the kernel itself.
  std::string_view kernel_path;
  std::string_view kvm_cpu;  ///< QEMU's -cpu under KVM on x86.
  std::string_view script;   ///< Its part of a session, in vm/guest.
  DiskNames first_disk;
  /// Shell patterns for the devices of whole disks. Empty if culprit cannot log in.
  std::string_view disk_patterns;
  std::string_view loopback;  ///< The interface's name.
  /// It runs the host's programs, loads modules and mounts the host's ext4, as only Linux does.
  bool is_like_host;
};

/// Those of firmware, loaders and login programs, which any system may use.
std::span<const Symptom> common_symptoms();

/// In the order of Os.
std::span<const System> systems();
const System& system_of(Os os);

}  // namespace culprit::vm
